-- One row per date before a given one and thing that was broken on it, or one row for a date with none. Newest first.
select runs.run_date, findings.check_name, findings.dataset, findings.model, findings.column_name
from runs
left join findings on findings.run_id = runs.run_id and findings.evidence_for = 'fix_pipeline'
where runs.run_date < $date
order by runs.run_date desc
