-- Why rows were quarantined in the newest run, the commonest reason first. The counts are of the rows that
-- the capped table lists; row_counts has the totals.
select dataset, input, column_name, reason, count(*) as listed, min(value) as example
from latest.quarantine
group by dataset, input, column_name, reason
order by listed desc, dataset, input, column_name, reason
