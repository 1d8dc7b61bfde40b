-- One row per cell: over the measurable examples that two models both scored, sums of the second's loss `b`, and of
-- the first's minus it, `d`.
{% from "tally/weighted.sql" import weighted %}
with differences as (
    select
        cell,
        {% for loss in losses %}
        ({{ loss.a }}) - ({{ loss.b }}) as d_{{ loss.name }},
        {{ loss.b }} as b_{{ loss.name }},
        {% endfor %}
        {{ weight }} as weight
    from {{ sliced }}
    where scored_{{ a }} and scored_{{ b }} and measurable and {{ weight }} > 0
)

select
    cell,
    {% for loss in losses %}
    {% set d = "d_" ~ loss.name %}
    count({% if loss.nullable %}{{ d }}{% else %}*{% endif %}) as {{ loss.name }}_n,
    {{ weighted(even, "weight", "b_" ~ loss.name) | snippet }} as {{ loss.name }}_b_w,
    {{ weighted(even, "weight", d) | snippet }} as {{ loss.name }}_d_w,
    {{ weighted(even, "weight * weight", d) | snippet }} as {{ loss.name }}_d_w2,
    {{ weighted(even, "weight * weight", d ~ " * " ~ d) | snippet }} as {{ loss.name }}_d_xw2,
    {% endfor %}
    count(*) as n,
    {{ weighted(even, "weight") | snippet }} as w,
    {{ weighted(even, "weight * weight") | snippet }} as w2,
    {% if even %}weight{% else %}max(weight){% endif %} as w_max
from differences
group by cell{% if even %}, weight{% endif %}
