-- One row per example of a population that is small enough to be tallied exactly.
select {{ columns | joined }}
from {{ examples }}
where {{ counted }} and {{ weight }} > 0
