-- A row for each row of one table in the newest run.
select * from latest.$table
