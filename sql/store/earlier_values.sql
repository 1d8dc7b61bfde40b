-- One row per date, dataset and model: a metric on all examples under one definition, in the days before a date.
select run_date, dataset, model, value, low, high, n
from metrics
where run_date < $date
    and run_date >= $date - cast($nights as integer)
    and definition = $definition
    and segment = 'all'
    and metric = $metric
    and low is not null
order by run_date
