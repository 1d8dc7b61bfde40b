-- One row per example of a population: for each column, its bin where it has knots, and otherwise its code.
{% from "tally/bin_of.sql" import bin_of %}
select
    {% for place, alias, knots in columns %}
    {% if knots %}
    {{ alias }} as x_{{ place }},
    case when {{ alias }} is not null then cast(
        {{ bin_of(alias, knots, parts) | snippet }} as {{ "smallint" if knots | length * parts <= 2 ** 15 else "int" }}
    ) end as bin_{{ place }},
    {% else %}
    cast({{ alias or 0 }} as smallint) as bin_{{ place }},
    {% endif %}
    {% endfor %}
    cell,
    s
from {{ sliced }}
where {{ counted }} and {{ weight }} > 0{% if rate < 1 %} and u < {{ rate }}{% endif %}
