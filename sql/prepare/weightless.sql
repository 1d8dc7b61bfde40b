-- One row per labelled example that has no weight, up to a limit: the place of its first prediction.
select pos
from {{ joined }}
where outcome = 'quarantined' and pos is not null
order by pos
limit {{ most }}
