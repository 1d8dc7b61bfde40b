-- One row per example, with its `cell`: a number whose digits say which slice of several segments it is in.
select
    examples.*,
    cast(0
        {% for digit in digits %}
        {% if digit.flag %}
        + case when examples.{{ digit.flag }} then {{ digit.stride }} else 0 end
        {% else %}
        + coalesce(levels_{{ loop.index0 }}.level, {{ digit.other }}) * {{ digit.stride }}
        {% endif %}
        {% endfor %}
    as bigint) as cell
from {{ examples }} as examples
{% for digit in digits %}
{% if not digit.flag %}
{% set levels = "levels_" ~ loop.index0 %}
left join {{ digit.levels }} as {{ levels }}
    on {% for column in digit.columns %}examples.{{ column }} is not distinct from {{ levels }}.key_{{ loop.index0 }}{% if not loop.last %} and {% endif %}{% endfor %}

{% endif %}
{% endfor %}
