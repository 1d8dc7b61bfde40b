-- One row per example: its label, weights, segments, tags and features, and each model's columns, which end in
-- the model's number. `u` is a uniform draw from [0, 1) that depends on the id alone.
-- Here and in the tallies, a cast of a condition stands where a `case` could: it takes a third of the time.
with tagged as (
    select
        {% for column in columns %}
        {{ column }},
        {% endfor %}
        {% for alias, flags in tags %}
        {% for flag in flags %}coalesce({{ flag }}, false) or {% endfor %}false as {{ alias }},
        {% endfor %}
        {% for model in models %}
        {% set j = model.number %}
        {% for column in model.columns %}
        {{ column }},
        {% endfor %}
        {% for column, exists in model.by_class %}
        {% if exists %}coalesce({{ column }}, 0e0){% else %}0e0{% endif %} as {{ column }},
        {% endfor %}
        {% if model.threshold is not none %}
        coalesce(
            {% if model.predicts %}predicted_{{ j }},{% endif %}
            cast(score_{{ j }} >= {{ model.threshold }} as int)
        ) as predicted_{{ j }},
        {% elif model.predicts %}
        predicted_{{ j }},
        {% endif %}
        {% for column in model.given %}{{ column }} is not null or {% endfor %}{% if model.given %}false{% else %}true{% endif %} as scored_{{ j }},
        {% endfor %}
        {% if has_id %}
        (k1 & 4503599627370495) / 4503599627370496e0 as u,
        {% else %}
        ((k1 & 4503599627370495) / 4503599627370496e0 + twin * 6180339887498949e-16) % 1e0 as u,
        {% endif %}
        -- A weight so small that its square would vanish is 0.
        {% for column, alias in (("sample_weight", "s"), ("weight", "harm")) %}
        {% if column in weights %}case when {{ column }} < 1e-60 then 0e0 else coalesce({{ column }}, 1e0) end{% else %}1e0{% endif %} as {{ alias }},
        {% endfor %}
        actual is not null as measurable,
        k1,
        k2
    from {{ joined }}
    {% if leaves_out %}
    where outcome in ('used', 'unlabelled')
    {% endif %}
)

select
    tagged.*,
    {% for model in models if model.probabilities %}
    {% set j = model.number %}
    {% if has_positive %}
    abs(1 - tagged.actual - score_{{ j }}) as p_true_{{ j }},
    0e0 as p_others2_{{ j }},
    cast(tagged.actual as double) as hit_{{ j }},
    {% else %}
    greatest(squares_{{ j }} - p_true_{{ j }} * p_true_{{ j }}, 0e0) as p_others2_{{ j }},
    cast(predicted_{{ j }} = tagged.actual as double) as hit_{{ j }},
    {% endif %}
    {% endfor %}
    s * harm as b
from tagged
