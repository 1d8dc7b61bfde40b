-- The id with the most rows that gave way to another of its rows: their number, and the first of them.
select count(*) as n, min(pos) as first_pos
from {{ dropped }}
where outcome <> 'quarantined'
group by k1, k2
order by n desc, first_pos
limit 1
