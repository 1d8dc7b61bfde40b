-- One row per line of a small table of examples, with the terms of a metric.
select
    {% for name, sql in terms.items() %}
    cast({{ sql }} as double) as {{ name }},
    {% endfor %}
    line
from {{ examples }}
