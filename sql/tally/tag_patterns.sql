-- One row per example, with its `cell`: a bit for each of a few tags, and above those the level of the largest
-- weight among its other tags. `others` come heaviest first, and level 0 is none of them. Over `stacked.sql`, the
-- highest digit is the member.
select
    examples.*,
    cast(
        {% if member_stride %}
        cast(member as bigint) * {{ member_stride }} +
        {% endif %}
        {% for tag in tags %}
        case when {{ tag }} then {{ 2 ** loop.index0 }} else 0 end +
        {% endfor %}
        coalesce({% for tag, level in others %}case when {{ tag }} then {{ level * 2 ** tags | length }} end, {% endfor %}0)
    as bigint) as cell
from {{ examples }} as examples
