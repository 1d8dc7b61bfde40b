-- One row: the examples, their weight, and the sum of squared weights, by example and by group.
with summed as (
    select count(*) as n, sum(d) as w, sum(d * d) as w2
    from (
        select *, {% if weighted %}s{% else %}1e0{% endif %} as d
        from {{ examples }}
        where {% if labelled %}actual is not null{% else %}true{% endif %}

    ) as weighed
    where d > 0
    {% if grouped %}
    group by grp
    {% endif %}
)

select sum(n) as n, sum(w) as w, sum(w2) as w2, sum({% if grouped %}w * w{% else %}w2{% endif %}) as grouped_w2
from summed
