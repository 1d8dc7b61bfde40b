-- One row per example that any sample may hold.
select *
from {{ examples }}
where u < {{ rate }}
