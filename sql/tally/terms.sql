-- One row per example that a model scored: what it is grouped by, and the value of each term of the metrics.
select
    cell,
    measurable as labelled,
    {{ actual }} as actual_class,
    {{ predicted }} as predicted_class,
    least(floor({{ probability }} * {{ bins }}), {{ bins - 1 }}) as bin,
    {% for name, sql in terms.items() %}
    {{ sql }} as x_{{ name }},
    {% endfor %}
    w as weight,
    s as sampled
from {{ sliced }}
where scored_{{ model }}
