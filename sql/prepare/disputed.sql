-- One row per id whose label is in doubt: a row of it is invalid or a side of a conflict, or its annotators tie.
select distinct k1, k2, true as is_disputed
from (
    {% if rejected %}
    select k1, k2 from {{ rejected }}
    {% endif %}
    {% if dropped %}
    union all
    select k1, k2 from {{ dropped }} where outcome = 'quarantined'
    {% endif %}
    {% if votes %}
    {% if rejected %}union all{% endif %}

    select k1, k2 from {{ votes }} where consensus is null
    {% endif %}
) as ids
