-- Chosen from runs alone: a rerun with no row in a table must still hide the rows of the run before it.
where run_id in (select max(run_id) from archive.runs group by run_date)
