-- One row per class, cell and score or bin of scores: the weight of that class, and of the rest.
-- With `even`, the examples of a cell weigh the same and have no sample weight, so counting them is enough.
{% from "tally/bin_of.sql" import bin_of %}
{% macro by_target() %}
{% if targets | length == 1 %}
{{ caller(targets[0]) | snippet }}
{% else %}
case targets.target {% for target in targets %}when {{ target.number }} then {{ caller(target) | snippet }} {% endfor %}end
{% endif %}
{% endmacro %}
with binned as (
    select
        {% if targets | length == 1 %}{{ targets[0].number }}{% else %}targets.target{% endif %} as target,
        {% if regrouped %}regrouped.part{% else %}sliced.cell{% endif %} as cell,
        {% call(target) by_target() %}{{ target.column }}{% endcall %} + 0e0 as score,
        {% if targets[0].knots %}
        {% call(target) by_target() %}{{ bin_of(target.column, target.knots, 0, target.parts) | snippet }}{% endcall %} as bin,
        {% endif %}
        actual,
        w,
        s
    from {{ sliced }} as sliced
    {% if regrouped %}
    join {{ regrouped }} as regrouped on sliced.cell = regrouped.cell
    {% endif %}
    {% if targets | length > 1 %}
    cross join (values {% for target in targets %}({{ target.number }}){% if not loop.last %}, {% endif %}{% endfor %}) as targets (target)
    {% endif %}
    where scored_{{ model }} and actual is not null
),

sided as (
    select
        *,
        {% if targets[0].knots %}
        -- One key groups more quickly than two.
        cell * {{ 2 ** 32 }} + cast(bin as bigint) as slot,
        {% endif %}
        cast(actual = target as double) as is_target,
        cast(actual <> target as double) as is_rest
    from binned
)

select
    {% if targets | length > 1 %}target{% else %}{{ targets[0].number }} as target{% endif %},
    {% if even %}
    {% for side, count in (("positive", "sum(is_target)"), ("negative", "(count(*) - sum(is_target))")) %}
    max(w) * {{ count | snippet }} as {{ side }},
    max(w) * max(w) * {{ count | snippet }} as {{ side }}_w2,
    {{ count | snippet }} as {{ side }}_s,
    {% endfor %}
    {% else %}
    {% for side, test in (("positive", "is_target"), ("negative", "is_rest")) %}
    sum(w * {{ test }}) as {{ side }},
    sum(w * w * {{ test }}) as {{ side }}_w2,
    sum(s * {{ test }}) as {{ side }}_s,
    {% endfor %}
    {% endif %}
    {% if targets[0].knots %}
    min(score) as lowest,
    max(score) as highest,
    cast(floor(slot / {{ 2 ** 32 }}) as bigint) as cell,
    slot % {{ 2 ** 32 }} as bin
    {% else %}
    cell,
    score as bin
    {% endif %}
from sided
group by {% if targets | length > 1 %}target, {% endif %}{% if targets[0].knots %}slot{% else %}cell, score{% endif %}
