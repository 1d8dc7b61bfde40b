-- One row per outcome of the dropped rows, and disputed column.
select outcome, dispute, count(*) as n
from {{ dropped }}
group by outcome, dispute
