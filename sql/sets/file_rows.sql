-- One row per different thing that a file says of an id. An id with several `versions` is in conflict.
with different as (
    select distinct k1, k2, id, parts, grp, actual
    from {{ table }}
)

select k1, k2, id, parts, grp, actual, count(*) over (partition by k1, k2) as versions
from different
