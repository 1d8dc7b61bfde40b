-- One row per example, with its `cell`: a number whose digits say which slice of several segments and tags it is in.
-- Over `stacked.sql`, the highest digit is the member.
select
    examples.*,
    cast({% if member_stride %}member * {{ member_stride }}{% else %}0{% endif %}

        {% for tag in tags %}
        + case when examples.{{ tag.flag }} then {{ tag.stride }} else 0 end
        {% endfor %}
        {% for segment in segments %}
        + coalesce({{ segment.levels }}.level, {{ segment.other }}) * {{ segment.stride }}
        {% endfor %}
    as bigint) as cell
from {{ examples }} as examples
{% for segment in segments %}
left join {{ segment.levels }} on true
    {% for column in segment.columns %}
    and examples.{{ column }} is not distinct from {{ segment.levels }}.{{ column }}
    {% endfor %}
{% endfor %}
