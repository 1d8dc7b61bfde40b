-- `pairs.sql` where the examples of a cell weigh the same. One plain sum then serves every weight, which is quicker.
with differences as ({% include "tally/differences.sql" %})

select
    cell,
    {% for loss in losses %}
    count({% if loss.nullable %}d_{{ loss.name }}{% else %}*{% endif %}) as {{ loss.name }}_n,
    weight * sum(b_{{ loss.name }}) as {{ loss.name }}_b_w,
    weight * sum(d_{{ loss.name }}) as {{ loss.name }}_d_w,
    weight * weight * sum(d_{{ loss.name }}) as {{ loss.name }}_d_w2,
    weight * weight * sum(d_{{ loss.name }} * d_{{ loss.name }}) as {{ loss.name }}_d_xw2,
    {% endfor %}
    count(*) as n,
    weight * count(*) as w,
    weight * weight * count(*) as w2,
    weight as w_max
from differences
group by cell, weight
