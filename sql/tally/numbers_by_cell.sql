-- `numbers.sql` for each cell. The columns of one scan share its joins: in the rows of one, the others' bins are null.
{% for columns, weighted in scans %}
{% set places = columns | map(attribute="place") | list %}
{% set binned = columns | selectattr("knots") | map(attribute="place") | list %}
{% if not loop.first %}union all {% endif %}select
    case {% for i in places %}when grouping(bin_{{ i }}) = 0 then {{ i }} {% endfor %}end as place,
    cell,
    coalesce({% for i in places %}cast(bin_{{ i }} as double), {% endfor %}null) as bin,
    cast(coalesce({% for i in binned %}case when bin_{{ i }} is not null then min(x_{{ i }}) end, {% endfor %}null) as double) as lowest,
    cast(coalesce({% for i in binned %}case when bin_{{ i }} is not null then max(x_{{ i }}) end, {% endfor %}null) as double) as highest,
    {% include "tally/size.sql" %}
from ({% include "tally/binned.sql" %}) as binned
group by grouping sets ((cell, bin_{{ places | joined("), (cell, bin_") }}))
{% endfor %}
