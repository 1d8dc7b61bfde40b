-- The newest run of the newest date.
where run_id = (select run_id from archive.runs order by run_date desc, run_id desc limit 1)
