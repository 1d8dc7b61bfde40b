-- One row per candidate whose id, or whose group, a dataset holds.
select k1, k2
from {{ candidates }} as candidates
where exists (select 1 from {{ examples }} as held where held.k1 = candidates.k1 and held.k2 = candidates.k2)
{% if by_group %}
union
select k1, k2
from {{ candidates }} as candidates
where exists (select 1 from {{ examples }} as held where held.grp = candidates.grp)
{% endif %}
