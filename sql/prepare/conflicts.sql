-- One row per side of a conflict, up to a limit, with its id.
with first_ones as (
    select pos, k1, k2, dispute
    from {{ dropped }}
    where outcome = 'quarantined'
    order by pos
    limit {{ most }}
)

select first_ones.pos, first_ones.dispute, min(ids.id) as id
from first_ones
left join {{ ids }} as ids on first_ones.k1 = ids.k1 and first_ones.k2 = ids.k2
group by first_ones.pos, first_ones.dispute
