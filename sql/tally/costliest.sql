-- One row per costly example of one model, the costliest first; among equals, the most confident.
select *
from {{ mistakes }} as mistakes
order by loss desc, doubt, u, k2
limit {{ most }}
