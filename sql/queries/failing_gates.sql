-- The gates that a model missed or that could not be judged, in the newest run.
select severity, dataset, model, segment, slice, metric, value, bound, muted
from latest.findings
where check_name = 'gate' and severity <> 'info'
order by severity, dataset, model, metric, segment, slice
