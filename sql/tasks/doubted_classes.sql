-- Classification. One row per labelled example for which some model predicts another class. `doubt` is 1 less the
-- models' mean probability of the label. A model without probabilities gives all to its prediction.
select
    *,
    1e0 - ({% for model in models %}
        coalesce({% if model.probabilities %}p_true_{{ model.number }}{% else %}cast(predicted_{{ model.number }} = actual as double){% endif %}, 0e0) +
    {% endfor %}0e0) / nullif({% for model in models %}cast(scored_{{ model.number }} as int) + {% endfor %}0, 0) as doubt
from {{ examples }}
where {% for model in models %}predicted_{{ model.number }} <> actual or {% endfor %}false
