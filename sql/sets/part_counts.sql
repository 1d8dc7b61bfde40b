-- One row per part and source.
select part, source, count(*) as n
from {{ dealt }}
group by part, source
