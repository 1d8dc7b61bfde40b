-- One row per id of a bucket, as it is kept.
select
    {% if not has_id %}
    -- Rows with no id that are alike share k1. This spreads them over samples, as if they had ids.
    row_number() over (partition by k1 order by k2) as twin,
    {% endif %}
    *
from {{ joined }} as joined
