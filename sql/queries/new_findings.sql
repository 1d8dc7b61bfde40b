-- The warnings and failures that are new in the newest run. Those with one cause are next to each other.
-- A run that was stored without first_seen is held against the run of the date before it.
with previous as (
    select *
    from findings
    where run_date = (select max(run_date) from runs where run_date < (select run_date from latest.runs))
        and not coalesce(muted, false)
)

select severity, check_name, dataset, model, message, cause
from latest.findings as newest
where severity <> 'info' and not coalesce(muted, false) and coalesce(first_seen = run_date, not exists (
    select 1
    from previous
    where [check_name, severity, dataset, model, segment, slice, column_name, metric] is not distinct from [
        newest.check_name, newest.severity, newest.dataset, newest.model,
        newest.segment, newest.slice, newest.column_name, newest.metric
    ]
))
order by severity, cause, check_name, dataset, model, message
