-- One row: the examples, their weight, and the sum of squared weights, by example and by group.
with summed as (
    select count(*) as n, sum({{ weight }}) as w, sum({{ weight }} * {{ weight }}) as w2
    from {{ examples }}
    where {{ counted }} and {{ weight }} > 0
    {% if grouped %}group by grp{% endif %}
)

select sum(n) as n, sum(w) as w, sum(w2) as w2, sum({% if grouped %}w * w{% else %}w2{% endif %}) as grouped_w2
from summed
