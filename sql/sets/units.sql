-- One row: how many things there are to share out, which are groups where the pool has them.
select count({% if has_groups %}distinct grp{% else %}*{% endif %}) as n
from {{ pool }}
