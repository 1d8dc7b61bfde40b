-- One row per example, with every column worked out.
select *
from {{ examples }}
