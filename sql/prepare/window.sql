-- One row per staged prediction of the days that count. A row with no day counts on any.
select *
from {{ staged }}
where day is null or day between {{ first }} and {{ last }}
