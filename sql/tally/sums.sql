-- One row per cell, label, prediction and calibration bin of one model: counts, weights and the sums of terms.
with terms as ({% include "tally/terms.sql" %})

select
    cell,
    labelled,
    cast(actual_class as bigint) as actual,
    cast(predicted_class as bigint) as predicted,
    cast(bin as bigint) as bin,
    {% for name in terms %}
    sum(weight * x_{{ name }}) as {{ name }}_w,
    sum(weight * weight * x_{{ name }}) as {{ name }}_w2,
    sum(weight * weight * x_{{ name }} * x_{{ name }}) as {{ name }}_xw2,
    sum(sampled * x_{{ name }}) as {{ name }}_s,
    {% endfor %}
    {% for name in nullable %}
    sum(case when x_{{ name }} is null then weight else 0e0 end) as {{ name }}_null_w,
    sum(case when x_{{ name }} is null then sampled else 0e0 end) as {{ name }}_null_s,
    {% endfor %}
    count(*) as n_scored,
    count(case when weight > 0 then 1 end) as n,
    sum(weight) as w,
    sum(weight * weight) as w2,
    max(weight) as w_max,
    sum(sampled) as s
from terms
group by cell, labelled, actual_class, predicted_class, bin
