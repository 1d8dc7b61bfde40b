-- One row per id, from a row per id of each model. For a few models, joins are quicker than grouping.
select
    {{ columns }},
    {% for model in models %}coalesce(n_{{ model.name }}, 0) + {% endfor %}0 as n_predictions
from {{ models[0].rows }} as {{ models[0].name }}
{% for model in models[1:] %}
full join {{ model.rows }} as {{ model.name }} using (k1, k2)
{% endfor %}
