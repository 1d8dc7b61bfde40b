-- One row per id, with every model's output and what the other inputs say of it. The only place where ids are joined.
with
{% for input in inputs %}
{% if input.by_model %}
predictions as (
    -- For a few models and nothing else, joins are quicker than grouping.
    select
        k1,
        k2,
        {% for output in input.outputs %}
        {{ output.alias }},
        {% endfor %}
        {% for code in input.by_model %}coalesce(n_{{ loop.index0 }}, 0) + {% endfor %}0 as n_predictions
    {% for code in input.by_model %}
    {% if loop.first %}from{% else %}full join{% endif %} (
        select
            {% for output in input.outputs if output.code == code %}
            {{ output.source }} as {{ output.alias }},
            {% endfor %}
            k1,
            k2,
            1 as n_{{ loop.index0 }}
        from {{ input.table }}
        where model = {{ code }}
    ) as model_{{ loop.index0 }}{% if not loop.first %} using (k1, k2){% endif %}

    {% endfor %}
),
{% else %}
{{ input.name }} as (
    select
        staged.k1,
        staged.k2,
        {% if input.grouped %}
        {% for column in input.columns %}
        max(staged.{{ column }}) as {{ column }},
        {% endfor %}
        {% for output in input.outputs %}
        max({% if output.code is none %}staged.{{ output.source }}{% else %}case when staged.model = {{ output.code }} then staged.{{ output.source }} end{% endif %}) as {{ output.alias }},
        {% endfor %}
        {% for flag in input.flags %}
        max(tagsets.{{ flag }}) as {{ flag }},
        {% endfor %}
        {% if input.with_position %}min(staged.pos) as pos,{% endif %}
        count(*) as n_{{ input.name }}
        {% else %}
        {% for column in input.columns %}
        staged.{{ column }},
        {% endfor %}
        {% for output in input.outputs %}
        staged.{{ output.source }} as {{ output.alias }},
        {% endfor %}
        {% for flag in input.flags %}
        tagsets.{{ flag }},
        {% endfor %}
        {% if input.with_position %}staged.pos,{% endif %}
        1 as n_{{ input.name }}
        {% endif %}
    from {{ input.table }} as staged
    {% if input.flags %}
    left join {{ tagsets }} as tagsets on staged.tagset = tagsets.code
    {% endif %}
    {% if input.grouped %}
    group by staged.k1, staged.k2
    {% endif %}
),
{% endif %}

{% endfor %}
joined as (
    select *
    from predictions
    {% for input in inputs[1:] %}
    {% if input.adds_examples %}full{% else %}left{% endif %} join {{ input.name }} using (k1, k2)
    {% endfor %}
    {% if ranked %}
    left join {{ ranked }} as ranked using (k1, k2)
    {% endif %}
),

numbered as (
    -- Classes get their number in the task.
    select
        {% for column in coded %}
        class_of_{{ column }}.number as {{ column }},
        {% endfor %}
        {% for column in plain %}
        joined.{{ column }},
        {% endfor %}
        joined.k1,
        joined.k2
    from joined
    {% for column in coded %}
    left join {{ classes }} as class_of_{{ column }} on joined.{{ column }} = class_of_{{ column }}.code
    {% endfor %}
)

select
    {% for model, numbers in probabilities %}
    {% for column, alias in (("actual", "p_true"), ("predicted_" ~ model, "score")) if column in coded %}
    case when squares_{{ model }} is not null then coalesce(case {{ column }}
        {% for number in numbers %}when {{ number }} then p_{{ number }}_{{ model }} {% endfor %}
    end, 0e0) end as {{ alias }}_{{ model }},
    {% endfor %}
    {% endfor %}
    {% if not has_id %}
    -- Rows with no id that are alike share k1. This spreads them over samples, as if they had ids.
    row_number() over (partition by k1 order by k2) as twin,
    {% endif %}
    *
from numbered
