-- Binary. One row per example, with the predictions that thresholds make, and what the metrics of probabilities need.
-- Here and in the tallies, a cast of a condition stands where a `case` could: it takes a third of the time.
select
    {% for j, threshold, given in thresholds %}
    coalesce({% if given %}predicted_{{ j }}, {% endif %}cast(score_{{ j }} >= {{ threshold }} as int)) as predicted_{{ j }}, -- if predicted_{{ j }}
    {% endfor %}
    {% for j in models %}
    abs(1 - actual - score_{{ j }}) as p_true_{{ j }}, -- if p_true_{{ j }}
    0e0 as p_others2_{{ j }}, -- if p_others2_{{ j }}
    cast(actual as double) as hit_{{ j }}, -- if hit_{{ j }}
    {% endfor %}
    {% for column in others if column != "actual" %}
    {{ column }}, -- if {{ column }}
    {% endfor %}
    actual
from {{ examples }}
