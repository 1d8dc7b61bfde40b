-- One row per id of a file whose rows agree.
select k1, k2, id, parts, grp, actual
from {{ table }}
where versions = 1
