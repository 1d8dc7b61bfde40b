-- One row per sampled example: each model's value of a measure.
select {{ columns }}
from {{ examples }}
where measurable and u < {{ rate }}
