-- No row: a table's declared columns, which older runs may lack.
select $nulls where false
