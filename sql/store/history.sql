-- A row for each date of each chosen line, where a line is one metric of one model on one slice. `series`
-- goes up wherever values stop being comparable, and `changed` says why. Production's data is new each day.
-- Between versions of different methods, only the line's own values can show that a fixed dataset has changed.
-- The methods read a float32 differently, so they may differ by its precision.
with points as (
    select metrics.*, datasets.version, datasets.version_method, datasets.role
    from metrics
    left join datasets using (run_id, dataset)
    where lower(metrics.metric) in (select lower(unnest($metrics)))
        and ($sliced or metrics.segment = 'all')
),

marked as (
    select
        * exclude (role, version_method),
        case
            when row_number() over line = 1 then null
            when definition is distinct from lag(definition) over line then 'definition'
            when role = 'production' then null
            when version_method is not distinct from lag(version_method) over line then
                case when version is distinct from lag(version) over line then 'version' end
            when n <> lag(n) over line or abs(value - lag(value) over line) > 1e-6 * abs(value) then 'version'
        end as changed
    from points
    window line as (partition by dataset, model, segment, slice, slice_keys, class, metric order by run_date)
)

select *, 1 + count(changed) over line as series
from marked
window line as (partition by dataset, model, segment, slice, slice_keys, class, metric order by run_date)
order by dataset, model, segment, slice, slice_keys, class nulls first, metric, run_date
