-- `sums.sql` where the examples of a cell weigh the same. One plain sum then serves every weight, which is quicker.
with terms as ({% include "tally/terms.sql" %})

select
    cell,
    labelled,
    cast(actual_class as bigint) as actual,
    cast(predicted_class as bigint) as predicted,
    cast(bin as bigint) as bin,
    {% for name in terms %}
    weight * sum(x_{{ name }}) as {{ name }}_w,
    weight * weight * sum(x_{{ name }}) as {{ name }}_w2,
    weight * weight * sum(x_{{ name }} * x_{{ name }}) as {{ name }}_xw2,
    sampled * sum(x_{{ name }}) as {{ name }}_s,
    {% endfor %}
    {% for name in nullable %}
    weight * (count(*) - count(x_{{ name }})) as {{ name }}_null_w,
    sampled * (count(*) - count(x_{{ name }})) as {{ name }}_null_s,
    {% endfor %}
    count(*) as n_scored,
    case when weight > 0 then count(*) else 0 end as n,
    weight * count(*) as w,
    weight * weight * count(*) as w2,
    weight as w_max,
    sampled * count(*) as s
from terms
group by cell, labelled, actual_class, predicted_class, bin, weight, sampled
