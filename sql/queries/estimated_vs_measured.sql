-- Production's primary metric as estimated without labels, beside the measured value, by date.
select run_date, dataset, model, method, metric, value as estimated, measured, uncovered
from estimates
order by run_date desc, dataset, model, method
