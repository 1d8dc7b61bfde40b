-- Each date's verdict, decision and exit status, with its failures and warnings counted, newest first.
select
    runs.run_date,
    runs.verdict,
    runs.exit_status,
    count(*) filter (severity = 'fail') as failures,
    count(*) filter (severity = 'warn') as warnings,
    runs.definition,
    runs.seconds,
    runs.decision,
    runs.decision_model
from runs
left join findings on findings.run_id = runs.run_id and not coalesce(findings.muted, false)
group by all
order by runs.run_date desc
