-- One row per side of a conflict, up to a limit, with its id and the number of that id's quarantined rows.
-- `ids` has a row for each input row, so it is joined only to distinct ids: a placeholder may be on millions.
with quarantined as (
    select pos, k1, k2, dispute
    from {{ dropped }}
    where outcome = 'quarantined'
),

first_ones as (
    select pos, k1, k2, dispute
    from quarantined
    order by pos
    limit {{ most }}
),

counted as (
    select k1, k2, count(*) as n
    from quarantined
    where k1 in (select k1 from first_ones)
    group by k1, k2
),

named as (
    select counted.k1, counted.k2, min(ids.id) as id
    from {{ ids }} as ids
    join counted on ids.k1 = counted.k1 and ids.k2 = counted.k2
    group by counted.k1, counted.k2
)

select first_ones.pos, first_ones.dispute, named.id, counted.n, first_ones.k1
from first_ones
left join counted on first_ones.k1 = counted.k1 and first_ones.k2 = counted.k2
left join named on first_ones.k1 = named.k1 and first_ones.k2 = named.k2
