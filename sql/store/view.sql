-- A row for each row of a table's files. A column that a file lacks is null.
create or replace view $schema.$table as
select $columns
from (
    ($empty)
    union all by name
    select * from $files
)
$condition;
