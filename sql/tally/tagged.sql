-- One row per example, with more tags. Each is true where all its conditions hold; `wanted` has the categories.
select
    {% for tag, conditions in tags %}
    coalesce(
        {% for one in conditions %}
        {% if one.low is none and one.high is none %}
        {% if one.is_null %}{{ one.column }} is null{% else %}{{ one.column }} = wanted.{{ one.key }}{% endif %} and
        {% endif %}
        {% if one.low is not none %}
        {{ one.column }} >= {{ one.low }} and
        {% endif %}
        {% if one.high is not none %}
        {{ one.column }} < {{ one.high }} and
        {% endif %}
        {% endfor %}
        true, false
    ) as {{ tag }},
    {% endfor %}
    examples.*
from {{ examples }} as examples
cross join {{ wanted }} as wanted
