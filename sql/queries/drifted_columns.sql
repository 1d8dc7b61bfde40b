-- The columns that drifted overall on any of the last 30 days: on how many, and how far at most.
select
    reference,
    dataset,
    column_name,
    count(distinct run_date) as days,
    min(run_date) as first_date,
    max(run_date) as last_date,
    max(distance) as max_distance
from drift
where drifted and segment = 'all' and run_date > (select run_date from latest.runs) - 30
group by reference, dataset, column_name
order by last_date desc, max_distance desc, reference, dataset, column_name
