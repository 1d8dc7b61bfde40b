-- One row per staged row that stands.
select *
from {{ staged }} as staged
where not exists (select 1 from {{ dropped }} as dropped where dropped.pos = staged.pos)
