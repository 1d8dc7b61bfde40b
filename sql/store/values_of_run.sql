-- One row per dataset, model and metric of one run: the value on all examples, with the run's thresholds.
select
    metrics.dataset,
    metrics.model,
    metrics.metric,
    metrics.value,
    metrics.weight,
    runs.config -> '$.threshold' as threshold
from archive.metrics as metrics
join archive.runs as runs using (run_id)
where run_id = $run_id and metrics.segment = 'all' and metrics.class is null
