-- One row per cell and bin of one model's scores for one class: the weight of that class, and of the rest.
-- `regrouped` merges or drops cells.
{% from "tally/bin_of.sql" import bin_of %}
with sided as (
    select
        -- One key groups more quickly than two.
        {{ "part" if regrouped else "cell" }} * {{ slots }}
        + cast({{ bin_of(target.column, target.knots, target.parts) | snippet }} as bigint) as slot,
        {{ target.column }} + 0e0 as score,
        cast(actual = {{ target.number }} as double) as is_target,
        cast(actual <> {{ target.number }} as double) as is_rest,
        w,
        s
    from {{ sliced }}
    {% if regrouped %}
    join {{ regrouped }} using (cell)
    {% endif %}
    where scored_{{ model }} and measurable
)

select
    slot,
    {% if even %}
    -- The examples of a cell weigh the same and have no sample weight, so counting them is enough.
    max(w) * sum(is_target) as positive,
    max(w) * max(w) * sum(is_target) as positive_w2,
    sum(is_target) as positive_s,
    max(w) * (count(*) - sum(is_target)) as negative,
    max(w) * max(w) * (count(*) - sum(is_target)) as negative_w2,
    count(*) - sum(is_target) as negative_s,
    {% else %}
    sum(w * is_target) as positive,
    sum(w * w * is_target) as positive_w2,
    sum(s * is_target) as positive_s,
    sum(w * is_rest) as negative,
    sum(w * w * is_rest) as negative_w2,
    sum(s * is_rest) as negative_s,
    {% endif %}
    min(score) as lowest,
    max(score) as highest
from sided
group by slot
