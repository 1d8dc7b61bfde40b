-- The overall metrics that the weights change, beside their unweighted values, in the newest run.
select dataset, model, metric, value, unweighted, value - unweighted as change
from latest.metrics
where segment = 'all' and class is null and abs(value - unweighted) > 1e-9
order by dataset, metric, model
