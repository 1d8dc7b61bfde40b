-- One row per id, with every model's output and what the other inputs say of it.
select
    {{ columns }},
    {% if default_label is not none %}
    coalesce(actual, case when {{ "is_disputed is null" | snippet if disputed else true }} then {{ default_label }} end) as actual
    {% else %}
    {{ "actual" if labelled else "cast(null as double)" | snippet }} as actual
    {% endif %}
from {{ predictions.rows }} as predictions
{% for input in others %}
{{ input.join }} join {{ input.rows }} as {{ input.name }} using (k1, k2)
{% endfor %}
{% if disputed %}
left join {{ disputed }} as disputed using (k1, k2)
{% endif %}
