-- One row: the examples on which two models predict differently, and what the labels among them stand for.
select
    count(*) as n,
    coalesce(sum(case when measurable then s end), 0e0) as stood_for,
    coalesce(max(case when measurable then s end), 0e0) as heaviest
from {{ examples }}
where scored_{{ a }} and scored_{{ b }} and predicted_{{ a }} <> predicted_{{ b }}
