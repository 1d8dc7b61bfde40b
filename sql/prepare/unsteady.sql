-- One row: for each feature, the share of the ids with several values of it whose values are not all the same.
with by_id as (
    select
        {% for column in columns %}
        case when count({{ column }}) > 1 then min({{ column }}) <> max({{ column }}) end as {{ column }},
        {% endfor %}
        k1
    from {{ staged }} as staged
    group by k1, k2
)

select
    {% for column in columns %}
    count(case when {{ column }} then 1 end) * 1e0 / nullif(count({{ column }}), 0) as {{ column }}{% if not loop.last %},{% endif %}

    {% endfor %}
from by_id
