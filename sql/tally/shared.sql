-- One row: how many examples of `held_out` have an id, or a group, that `seen` has too.
select count(*) as n
from {{ held_out }} as held_out
semi join {{ seen }} as seen using ({{ keys | joined }})
