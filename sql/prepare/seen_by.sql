-- One row per example, as one measure's metrics see it. It is measurable if some model has a value for it, and a
-- model that then has none has not scored it.
with examples as (
    select *, coalesce({{ measure.valued }}, false) and ({{ not uses_label }} or measurable) as counts
    from {{ examples }}
)

select
    {% for j in models %}
    scored_{{ j }} and ({{ measure.value }}_{{ j }} is not null or not counts) as scored_{{ j }}, -- if scored_{{ j }}
    {% endfor %}
    counts as measurable,
    {{ "s" if sampled else 1.0 }} as s,
    {{ "b" if sampled else "harm" }} as b,
    {% for column in others if column != "actual" %}
    {{ column }}, -- if {{ column }}
    {% endfor %}
    actual
from examples
