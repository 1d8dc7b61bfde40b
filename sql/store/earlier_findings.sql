-- One row per finding that was open on a date: found by its run, or not looked at again by it. A date with none
-- has one row of nulls. Newest first.
with open as (
    select *, run_date as last_seen from findings
    union all by name
    select * exclude (status) from past_findings where status = 'not_rechecked'
)

select runs.run_date, open.* exclude (run_id, run_date, definition)
from runs
left join open using (run_id)
order by runs.run_date desc, open.check_name, open.dataset, open.model, open.message
