-- A row for each finding of the newest run, or one row where it has none, with the verdict.
select
    runs.run_id,
    runs.run_date,
    runs.definition,
    runs.verdict,
    runs.next_step,
    runs.exit_status,
    findings.* exclude (run_id, run_date, definition),
    runs.decision,
    runs.decision_model
from latest.runs as runs
left join latest.findings as findings using (run_id)
order by findings.muted, findings.evidence_for nulls last, findings.check_name, findings.message
