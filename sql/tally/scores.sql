-- One row per class, cell and score or bin of scores: the weight of that class, and of the rest.
-- With `even`, the examples of a cell weigh the same and have no sample weight, so counting them is enough.
{% from "tally/bin_of.sql" import bin_of %}
with labelled as (
    select
        {% for target in targets %}{{ target.column }}, {% endfor %}
        {% if regrouped %}regrouped.part{% else %}sliced.cell{% endif %} as cell,
        actual,
        w,
        s
    from {{ sliced }} as sliced
    {% if regrouped %}
    join {{ regrouped }} as regrouped on sliced.cell = regrouped.cell
    {% endif %}
    where scored_{{ model }} and actual is not null
)

{% for target in targets %}
select
    {{ target.number }} as target,
    cell,
    min(score) as lowest,
    max(score) as highest,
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
    cast(bin as double) as bin
from (
    select
        cell,
        w,
        s,
        {{ target.column }} + 0e0 as score,
        case when actual = {{ target.number }} then 1e0 else 0e0 end as is_target,
        case when actual = {{ target.number }} then 0e0 else 1e0 end as is_rest,
        {% if target.knots %}
        {{ bin_of(target.column, target.knots, 0, target.parts) | snippet }} as bin
        {% else %}
        {{ target.column }} + 0e0 as bin
        {% endif %}
    from labelled
) as binned
group by cell, bin
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
