-- One row per cell and value of a measure for one model; with a `ratio`, per run of values that are that close.
select cell, max({{ value }}) as value, sum(w) as w, sum(w * w) as w2, sum(s) as s
from {{ sliced }}
where scored_{{ model }} and measurable
group by
    cell,
    {% if ratio %}
    sign({{ value }}), floor(ln(greatest(abs({{ value }}), 1e-300)) / ln({{ ratio }}))
    {% else %}
    {{ value }}
    {% endif %}
