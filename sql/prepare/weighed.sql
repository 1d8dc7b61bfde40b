-- One row per example, with its weight `w`, and the same without `sample_weight` as `h`. The tags come heaviest first.
select
    {% if plain %}
    1e0 as h,
    s as w,
    {% elif tags %}
    harm * case {% for tag in tags %}when {{ tag }} then weights.of_{{ tag }} {% endfor %}else 1e0 end as h, -- if h
    b * case {% for tag in tags %}when {{ tag }} then weights.of_{{ tag }} {% endfor %}else 1e0 end as w, -- if w
    {% else %}
    harm as h,
    b as w,
    {% endif %}
    examples.*
from {{ examples }} as examples
{% if tags and not plain %}
cross join {{ weights }} as weights
{% endif %}
where {% for model in scored_by %}scored_{{ model }} and {% endfor %}true
