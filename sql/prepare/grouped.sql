-- One row per id, of an input that has several: one for each model, tag or item.
select
    {% for column in columns if column.model is none %}
    max(staged.{{ column.source }}) as {{ column.alias }},
    {% endfor %}
    {% for column in columns if column.model is not none %}
    max(case when model = {{ column.model }} then staged.{{ column.source }} end) as {{ column.alias }},
    {% endfor %}
    k1,
    k2,
    min(pos) as first_{{ input }},
    count(*) as n_{{ input }}
from {{ staged }} as staged
group by k1, k2
