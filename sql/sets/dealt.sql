-- One row per pooled id, with its part. Examples, or else the groups that are not placed yet, queue by stratum in
-- a seeded order, and take the parts in turn.
with
{% if placed %}
cells as (
    select
        grp,
        stratum,
        sum(count(*)) over (partition by grp) as size,
        row_number() over (partition by grp order by count(*) desc, stratum) as commonest
    from {{ pool }} as pool
    where not exists (select 1 from {{ placed }} as placed where placed.grp = pool.grp)
    group by grp, stratum
),

queue as (
    select grp, row_number() over (order by stratum, size, md5(concat('{{ seed }}:', grp))) - 1 as place
    from cells
    where commonest = 1
),

group_parts as (
    select grp, part from {{ placed }}
    union all
    select queue.grp, turns.part
    from queue
    join {{ turns }} as turns on queue.place % {{ round }} = turns.turn
),

dealt as (
    select pool.k2, pool.source, pool.id, pool.parts, group_parts.part
    from {{ pool }} as pool
    join group_parts on pool.grp = group_parts.grp
)
{% else %}
queue as (
    select
        k2,
        source,
        id,
        parts,
        row_number() over (order by stratum, detail, md5(concat('{{ seed }}:', draw))) - 1 as place
    from {{ pool }}
),

dealt as (
    select queue.k2, queue.source, queue.id, queue.parts, turns.part
    from queue
    join {{ turns }} as turns on queue.place % {{ round }} = turns.turn
)
{% endif %}

select k2, source, id, parts, part
from dealt
order by source, length(id), id, parts, k2
