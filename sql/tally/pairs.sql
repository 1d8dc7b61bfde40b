-- One row per cell: sums of the differences between two models' losses.
with differences as ({% include "tally/differences.sql" %})

select
    cell,
    {% for loss in losses %}
    count({% if loss.nullable %}d_{{ loss.name }}{% else %}*{% endif %}) as {{ loss.name }}_n,
    sum(weight * b_{{ loss.name }}) as {{ loss.name }}_b_w,
    sum(weight * d_{{ loss.name }}) as {{ loss.name }}_d_w,
    sum(weight * weight * d_{{ loss.name }}) as {{ loss.name }}_d_w2,
    sum(weight * weight * d_{{ loss.name }} * d_{{ loss.name }}) as {{ loss.name }}_d_xw2,
    {% endfor %}
    count(*) as n,
    sum(weight) as w,
    sum(weight * weight) as w2,
    max(weight) as w_max
from differences
group by cell
