-- The share of each dataset's examples that have a label, by date, newest first.
select run_date, dataset, n, n_labelled, n_labelled / nullif(n, 0) as label_coverage
from datasets
order by run_date desc, dataset
