-- The 20 slices whose primary metric moved most since a week before the newest run. It takes a run at least
-- that old under the same definition, and leaves out dev and test sets that have changed.
with earlier_run as (
    select max(runs.run_date) as run_date
    from runs
    join latest.runs as newest using (definition)
    where runs.run_date <= newest.run_date - 7
),

points as (
    select metrics.*, case when datasets.role <> 'production' then datasets.version else '' end as version
    from metrics
    join datasets using (run_id, dataset)
    join latest.runs as newest on metrics.metric = newest.primary_metric
    where metrics.class is null
        and metrics.n >= coalesce((newest.config ->> '$.alarms.min_n')::bigint, 30)
        and metrics.run_date in (newest.run_date, (select run_date from earlier_run))
)

select
    dataset,
    model,
    segment,
    slice,
    earlier.run_date as since,
    earlier.value as was,
    later.value,
    later.value - earlier.value as change,
    later.n
from points as later
join points as earlier using (dataset, model, segment, slice, slice_keys, version)
where earlier.run_date < later.run_date and later.value <> earlier.value
order by abs(change) desc, dataset, model, segment, slice
limit 20
