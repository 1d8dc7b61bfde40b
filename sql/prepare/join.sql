-- One row per id, with every model's output and what the other inputs say of it.
select
    {{ columns }},
    {{ "actual" if labelled else "cast(null as double)" | snippet }} as actual
from {{ predictions.rows }} as predictions
{% for input in others %}
{{ input.join }} join {{ input.rows }} as {{ input.name }} using (k1, k2)
{% endfor %}
