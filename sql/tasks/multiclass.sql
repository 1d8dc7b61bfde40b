-- Multiclass. One row per example, with a probability of every class, and what the metrics of probabilities need.
select
    {% for column, given in probabilities %}
    coalesce({% if given %}{{ column }}, {% endif %}0e0) as {{ column }}, -- if {{ column }}
    {% endfor %}
    {% for j in models %}
    greatest(squares_{{ j }} - p_true_{{ j }} * p_true_{{ j }}, 0e0) as p_others2_{{ j }}, -- if p_others2_{{ j }}
    {% endfor %}
    {% for j in calibrated %}
    cast(predicted_{{ j }} = actual as double) as hit_{{ j }}, -- if hit_{{ j }}
    {% endfor %}
    {% for column in others if column != "actual" %}
    {{ column }}, -- if {{ column }}
    {% endfor %}
    actual
from {{ examples }}
