-- The warnings and failures of the newest run that the run of the date before it did not have.
with previous as (
    select *
    from findings
    where run_date = (select max(run_date) from runs where run_date < (select run_date from latest.runs))
        and not coalesce(muted, false)
)

select severity, check_name, dataset, model, message
from latest.findings as newest
where severity <> 'info' and not coalesce(muted, false) and not exists (
    select 1
    from previous
    where [check_name, severity, dataset, model, segment, slice, column_name, metric] is not distinct from [
        newest.check_name, newest.severity, newest.dataset, newest.model,
        newest.segment, newest.slice, newest.column_name, newest.metric
    ]
)
order by severity, check_name, dataset, model, message
