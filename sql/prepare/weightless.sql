-- One row per labelled example that has no weight, up to a limit: the place of its first prediction.
select first_predictions as pos
from {{ joined }}
where outcome = 'quarantined' and first_predictions is not null
order by first_predictions
limit {{ most }}
