-- One row per example that a model scored, with `centre`: the weighted mean of the labels in its cell.
with scored as (select * from {{ sliced }} where scored_{{ model }}),

lowest as (
    select cell, min(actual) as label
    from scored
    where w > 0
    group by cell
),

centres as (
    -- Measured from the lowest label, so that large labels lose no digits, and equal ones have a variance of 0.
    select scored.cell, lowest.label + sum(w * (actual - lowest.label)) / sum(w) as centre
    from scored
    join lowest on scored.cell = lowest.cell
    where measurable and w > 0
    group by scored.cell, lowest.label
)

select scored.*, coalesce(centres.centre, 0e0) as centre
from scored
left join centres on scored.cell = centres.cell
