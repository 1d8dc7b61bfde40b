-- One row per measurable example that two models both scored: the second's loss `b`, and the first's minus it, `d`.
select
    cell,
    {% for loss in losses %}
    ({{ loss.a }}) - ({{ loss.b }}) as d_{{ loss.name }},
    {{ loss.b }} as b_{{ loss.name }},
    {% endfor %}
    {{ weight }} as weight
from {{ sliced }}
where scored_{{ a }} and scored_{{ b }} and measurable and {{ weight }} > 0
