-- One row per example, with more tags. Each is true where all its conditions hold; `wanted` has the categories.
select
    {% for tag, conditions in tags.items() %}
    coalesce(true
        {% for column, value, low, high in conditions %}
        {% if low is not none %} and {{ column }} >= {{ low }}{% endif %}
        {% if high is not none %} and {{ column }} < {{ high }}{% endif %}
        {% if value is not none %} and {{ column }} = wanted.{{ tag }}_{{ loop.index0 }}{% endif %}
        {% if (value, low, high) == (none, none, none) %} and {{ column }} is null{% endif %}
        {% endfor %}
    , false) as {{ tag }},
    {% endfor %}
    examples.*
from {{ examples }} as examples
cross join {{ wanted }} as wanted
