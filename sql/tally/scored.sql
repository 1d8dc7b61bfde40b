-- One row per measurable example that a model scored, with its scores for some classes. It serves only where the
-- examples are few enough to be collected. `regrouped` merges or drops cells.
select
    {{ "part" if regrouped else "cell" }} as cell,
    {% for number, column in columns.items() %}
    {{ column }} as of_{{ number }},
    {% endfor %}
    {% if sampled %}
    s,
    {% endif %}
    w,
    actual
from {{ sliced }}
{% if regrouped %}
join {{ regrouped }} using (cell)
{% endif %}
where scored_{{ model }} and measurable
