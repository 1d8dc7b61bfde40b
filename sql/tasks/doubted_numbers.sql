-- Regression. One row per example. `suggested` is the mean of its predictions: of three or more, without the highest
-- and the lowest, so that one wild model accuses no label. `doubt` is the label's distance from that.
with summed as (
    select
        *,
        {% for column in predictions %}coalesce({{ column }}, 0e0) + {% endfor %}0e0 as total,
        {% for column in predictions %}cast({{ column }} is not null as int) + {% endfor %}0 as given
    from {{ examples }}
),

centred as (
    select
        *,
        {% if predictions | length > 2 %}
        case
            when given > 2 then (total - greatest({{ predictions }}) - least({{ predictions }})) / (given - 2)
            else total / nullif(given, 0)
        end as suggested
        {% else %}
        total / nullif(given, 0) as suggested
        {% endif %}
    from summed
)

select *, abs(actual - suggested) as doubt
from centred
