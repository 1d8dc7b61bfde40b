-- One row per staged prediction of one model.
select *
from {{ staged }} as staged
where model = {{ code }}
