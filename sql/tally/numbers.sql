-- One row per column and code or bin of values, on all examples. Each column has a scan to itself.
-- Nulls have a null bin. `lowest` and `highest` are null where the bin is a code.
{% for columns, weighted in scans %}
{% set place = columns[0].place %}
{% if not loop.first %}union all {% endif %}select
    {{ place }} as place,
    0 as cell,
    cast(bin_{{ place }} as double) as bin,
    cast({% if columns[0].knots %}min(x_{{ place }}){% else %}null{% endif %} as double) as lowest,
    cast({% if columns[0].knots %}max(x_{{ place }}){% else %}null{% endif %} as double) as highest,
    {% include "tally/size.sql" %}
from ({% include "tally/binned.sql" %}) as binned
group by bin_{{ place }}
{% endfor %}
