-- One row per example on which one model has a loss.
{% macro badness() %}
{% if better == "zero" %}abs{% elif better == "higher" %}-{% endif %}({{ loss }} - {{ perfect }})
{% endmacro %}
select
    k1,
    k2,
    cast(actual as double) as actual,
    {% if predicts %}cast(predicted_{{ model }} as double){% else %}cast(null as double){% endif %} as predicted,
    {% if has_score %}score_{{ model }}{% else %}cast(null as double){% endif %} as score,
    {% if has_probabilities %}p_true_{{ model }}{% else %}0e0{% endif %} as doubt,
    {{ loss if shows_value else "cast(null as double)" | snippet }} as value,
    u,
    w as weight,
    w * {{ badness() | snippet }} as loss
from {{ examples }}
where scored_{{ model }} and measurable and w * {{ badness() | snippet }} > 0
