-- One row per text column and value, up to a limit for each: null, then the heaviest. `among` restricts the values.
-- The columns are stacked and grouped together, since each grouping takes megabytes however few its rows.
with population as (
    select {{ columns | joined }}, s
    from {{ examples }}
    where {{ counted }} and {{ weight }} > 0
),

stacked as (
    select
        place,
        case place {% for column in columns %}when {{ loop.index0 }} then {{ column }} {% endfor %}end as level,
        s
    from population
    cross join (values ({{ range(columns | length) | joined("), (") }})) as places (place)
),

levels as (
    select
        place,
        level,
        {% include "tally/size.sql" %}
    from stacked
    {% if among %}
    join {{ among }} as wanted using (place, level)
    {% endif %}
    group by place, level
)

{% if columns[1:] %}
select place, level, n, w, w2
from (
    select *, row_number() over (partition by place order by level is null desc, w desc, level) as position
    from levels
) as ranked
where position <= {{ most }}
{% else %}
-- A large dataset's columns come one at a time. A limit spares sorting millions of values.
select * from levels order by level is null desc, w desc, level limit {{ most }}
{% endif %}
