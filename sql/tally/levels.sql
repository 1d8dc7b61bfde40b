-- One row per slice of a segment, the largest first, up to a limit.
select {{ columns | joined }}, count(*) as n
from {{ examples }}
group by {{ columns | joined }}
order by n desc, {{ columns | joined(" nulls last, ") }} nulls last
limit {{ most }}
