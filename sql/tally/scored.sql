-- One row per measurable example that a model scored, with its scores for some classes. It serves only where the
-- examples are few enough to be collected. `regrouped` merges or drops cells.
select
    {{ "part" if regrouped else "cell" }} as cell,
    actual,
    w,
    {% if sampled %}
    s,
    {% endif %}
    {{ columns }}
from {{ sliced }}
{% if regrouped %}
join {{ regrouped }} using (cell)
{% endif %}
where scored_{{ model }} and measurable
