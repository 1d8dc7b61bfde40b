-- One row per example whose label is in most doubt, up to a limit.
select {{ columns }}, k1, k2, u, w, actual, doubt
from {{ doubted }} as doubted
where doubt > 0 and w > 0
order by doubt desc, u, k2
limit {{ most }}
