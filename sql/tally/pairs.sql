-- One row per cell: sums of the difference between two models' losses, on the labelled examples that both scored.
{% from "tally/weighted.sql" import weighted %}
with differences as (
    select
        cell,
        {% for term in terms %}
        ({{ term.a }}) - ({{ term.b }}) as d_{{ term.name }},
        {{ term.b }} as b_{{ term.name }},
        {% endfor %}
        {{ weight }} as weight
    from {{ sliced }}
    where scored_{{ a }} and scored_{{ b }} and actual is not null and {{ weight }} > 0
)

select
    cell,
    {% for term in terms %}
    {% set d = "d_" ~ term.name %}
    count({% if term.nullable %}{{ d }}{% else %}*{% endif %}) as {{ term.name }}_n,
    {{ weighted("weight", "b_" ~ term.name, even) | snippet }} as {{ term.name }}_b_w,
    {{ weighted("weight", d, even) | snippet }} as {{ term.name }}_d_w,
    {{ weighted("weight * weight", d, even) | snippet }} as {{ term.name }}_d_w2,
    {{ weighted("weight * weight", d ~ " * " ~ d, even) | snippet }} as {{ term.name }}_d_xw2,
    {% endfor %}
    count(*) as n,
    {% if even %}
    weight * count(*) as w,
    weight * weight * count(*) as w2,
    weight as w_max
    {% else %}
    sum(weight) as w,
    sum(weight * weight) as w2,
    max(weight) as w_max
    {% endif %}
from differences
group by cell{% if even %}, weight{% endif %}
