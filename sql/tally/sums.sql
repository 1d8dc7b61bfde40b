-- One row per cell, label, prediction and calibration bin of one model: counts, weights and the sums of terms.
-- The rows of unlabelled examples have `labelled` false.
{% from "tally/weighted.sql" import weighted %}
with scored as (
    select * from {{ sliced }} where scored_{{ model }}
),

{% if centred %}
lowest as (
    select cell, min(actual) as label
    from scored
    where w > 0
    group by cell
),

centres as (
    -- Measured from the lowest label, so that large labels lose no digits, and equal ones have a variance of 0.
    select scored.cell as centred_cell, lowest.label + sum(w * (actual - lowest.label)) / sum(w) as middle
    from scored
    join lowest on scored.cell = lowest.cell
    where actual is not null and w > 0
    group by scored.cell, lowest.label
),

{% endif %}
terms as (
    select
        cell,
        actual is not null as labelled,
        {% if by_class %}actual{% else %}0{% endif %} as actual_class,
        {% if by_prediction %}predicted_{{ model }}{% else %}0{% endif %} as predicted_class,
        {% if bins %}least(floor(score_{{ model }} * {{ bins }}), {{ bins - 1 }}){% else %}0{% endif %} as bin,
        {% for term in terms %}
        {{ term.sql }} as x_{{ term.name }},
        {% endfor %}
        w as weight,
        s as sampled
    {% if centred %}
    from (
        select scored.*, coalesce(centres.middle, 0e0) as centre
        from scored
        left join centres on scored.cell = centres.centred_cell
    ) as centred
    {% else %}
    from scored
    {% endif %}
)

select
    cell,
    labelled,
    cast(actual_class as bigint) as actual,
    cast(predicted_class as bigint) as predicted,
    cast(bin as bigint) as bin,
    {% for term in terms %}
    {% set x = "x_" ~ term.name %}
    {{ weighted("weight", x, even) | snippet }} as {{ term.name }}_w,
    {{ weighted("weight * weight", x, even) | snippet }} as {{ term.name }}_w2,
    {{ weighted("weight * weight", x ~ " * " ~ x, even) | snippet }} as {{ term.name }}_xw2,
    {{ weighted("sampled", x, even) | snippet }} as {{ term.name }}_s,
    {% if term.nullable %}
    sum(case when {{ x }} is null then weight else 0e0 end) as {{ term.name }}_null_w,
    sum(case when {{ x }} is null then sampled else 0e0 end) as {{ term.name }}_null_s,
    {% endif %}
    {% endfor %}
    count(*) as n_scored,
    {% if even %}
    case when weight > 0 then count(*) else 0 end as n,
    weight * count(*) as w,
    weight * weight * count(*) as w2,
    weight as w_max,
    sampled * count(*) as s
    {% else %}
    count(case when weight > 0 then 1 end) as n,
    sum(weight) as w,
    sum(weight * weight) as w2,
    max(weight) as w_max,
    sum(sampled) as s
    {% endif %}
from terms
group by cell, labelled, actual_class, predicted_class, bin{% if even %}, weight, sampled{% endif %}
