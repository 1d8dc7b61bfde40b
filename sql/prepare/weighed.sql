-- One row per example, with its weight `w`, the same without `sample_weight` as `h`, and what each model's prediction costs.
-- The tags come heaviest first.
select
    examples.*,
    {% for model in priced %}
    coalesce(
        {% if costs %}costs_{{ model }}.cost,{% endif %}
        cast(predicted_{{ model }} <> examples.actual as double)
    ) as cost_{{ model }},
    {% endfor %}
    {% if plain %}
    1e0 as h,
    s as w
    {% elif tags %}
    {% for name, base in (("h", "harm"), ("w", "b")) %}
    {{ base }} * case {% for tag in tags %}when {{ tag }} then weights.of_{{ tag }} {% endfor %}else 1e0 end as {{ name }}{% if not loop.last %},{% endif %}

    {% endfor %}
    {% else %}
    harm as h,
    b as w
    {% endif %}
from {{ examples }} as examples
{% if tags and not plain %}
cross join {{ weights }} as weights
{% endif %}
{% for model in priced if costs %}
left join {{ costs }} as costs_{{ model }}
    on examples.actual = costs_{{ model }}.truth and predicted_{{ model }} = costs_{{ model }}.guess
{% endfor %}
where {% for model in scored_by %}scored_{{ model }} and {% endfor %}true
