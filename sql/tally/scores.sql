-- One row per class, cell and score or bin of scores, as `keys` say: the weight of that class, and of the rest.
with scores as ({% include "tally/classes_scores.sql" if "target" in keys else "tally/class_scores.sql" %}),

sided as (
    select
        *,
        cell * {{ slots }} + cast(bin as bigint) as slot, -- one key groups more quickly than two
        cast(actual = target as double) as is_target,
        cast(actual <> target as double) as is_rest
    from scores
)

select
    {% if "slot" in keys %}
    min(score) as lowest,
    max(score) as highest,
    {% endif %}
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
    {{ keys | joined }}
from sided
group by {{ keys | joined }}
