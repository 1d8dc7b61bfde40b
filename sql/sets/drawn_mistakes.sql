-- One row per drawn mistake. Its ticket is a seeded uniform draw over its loss, and the lowest tickets win.
with drawn as (
    select *, (u * {{ stretch }} + {{ shift }}) % 1e0 as luck
    from {{ mistakes }} as mistakes
),

total as (
    select sum(loss) as total_loss, count(*) as n_mistakes
    from drawn
)

select drawn.*, luck / loss as ticket, total_loss, n_mistakes
from drawn
cross join total
order by ticket, k2
limit {{ most }}
