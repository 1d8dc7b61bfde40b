-- One row per id that has a quarantined row of labels: an invalid one, or a side of a conflict.
select distinct k1, k2, true as is_disputed
from (
    select k1, k2 from {{ rejected }}
    {% if dropped %}
    union all
    select k1, k2 from {{ dropped }} where outcome = 'quarantined'
    {% endif %}
) as ids
