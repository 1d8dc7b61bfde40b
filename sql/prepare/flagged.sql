-- One row per staged row, with a flag for each tag of the files.
select *
from {{ staged }} as staged
left join {{ tagsets }} as tagsets on staged.tagset = tagsets.code
