-- One row per id, of an input that has no more than that.
select
    {% for column in columns %}
    staged.{{ column.source }} as {{ column.alias }},
    {% endfor %}
    k1,
    k2,
    pos as first_{{ input }},
    1 as n_{{ input }}
from {{ staged }} as staged
