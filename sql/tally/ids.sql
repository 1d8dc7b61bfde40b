-- One row per wanted example: its id as text.
select wanted.k1, wanted.k2, min(ids.id) as id
from {{ ids }} as ids
join {{ wanted }} as wanted on ids.k1 = wanted.k1 and ids.k2 = wanted.k2
group by wanted.k1, wanted.k2
