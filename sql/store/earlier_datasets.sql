-- One row per dataset and run, on the latest dates before a given one, the oldest first.
with dates as (
    select run_date, min(run_id) as first_run, max(run_id) as newest_run
    from archive.runs
    where run_date < $date
    group by run_date
    order by run_date desc
    limit $nights
)

select
    datasets.*,
    datasets.run_id = dates.first_run as is_first,
    datasets.run_id = dates.newest_run as is_newest
from archive.datasets as datasets
join dates using (run_date)
order by datasets.run_date, datasets.run_id, datasets.dataset
