-- One row per row of a table that belongs to a chosen example.
select *
from {{ table }} as whole
where exists (select 1 from {{ chosen }} as chosen where chosen.k1 = whole.k1 and chosen.k2 = whole.k2)
