-- One row: how many rows a table has.
select count(*) as n
from {{ table }}
