-- One row per wanted example and model: the shown columns of that model's own row, or else of the latest row.
with ranked as (
    select
        wanted.place,
        {% for column in columns %}
        shown.{{ column }},
        {% endfor %}
        row_number() over (
            partition by wanted.place
            order by
                case when shown.model = wanted.model then 0 else 1 end,
                shown.time desc nulls last,
                shown.day desc nulls last,
                {% for column in columns %}
                case when shown.{{ column }} is null then 1 else 0 end,
                {% endfor %}
                shown.pos
        ) as choice
    from {{ shown }} as shown
    join {{ wanted }} as wanted on shown.k1 = wanted.k1 and shown.k2 = wanted.k2
)

select place, {{ columns }}
from ranked
where choice = 1
