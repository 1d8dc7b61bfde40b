-- A row for each date of each chosen line, where a line is one metric of one model on one slice. `series`
-- goes up wherever values stop being comparable, and `changed` says why. Production's data is new each day.
with points as (
    select metrics.*, datasets.version, datasets.role
    from metrics
    left join datasets using (run_id, dataset)
    where list_contains($metrics, lower(metrics.metric))
        and ($sliced or metrics.segment = 'all')
),

marked as (
    select
        * exclude (role),
        case
            when row_number() over line = 1 then null
            when definition is distinct from lag(definition) over line then 'definition'
            when role <> 'production' and version is distinct from lag(version) over line then 'version'
        end as changed
    from points
    window line as (partition by dataset, model, segment, slice, slice_keys, class, metric order by run_date)
)

select *, 1 + count(changed) over line as series
from marked
window line as (partition by dataset, model, segment, slice, slice_keys, class, metric order by run_date)
order by dataset, model, segment, slice, slice_keys, class nulls first, metric, run_date
