-- One row per cell, label, prediction and calibration bin of one model: counts, weights and the sums of terms.
{% from "tally/weighted.sql" import weighted %}
with terms as (
    select
        cell,
        measurable as labelled,
        {{ actual }} as actual_class,
        {{ predicted }} as predicted_class,
        least(floor({{ probability }} * {{ bins }}), {{ bins - 1 }}) as bin,
        {% for name, sql in terms.items() %}
        {{ sql }} as x_{{ name }},
        {% endfor %}
        w as weight,
        s as sampled
    from {{ sliced }}
    where scored_{{ model }}
)

select
    cell,
    labelled,
    cast(actual_class as bigint) as actual,
    cast(predicted_class as bigint) as predicted,
    cast(bin as bigint) as bin,
    {% for name in terms %}
    {% set x = "x_" ~ name %}
    {{ weighted(even, "weight", x) | snippet }} as {{ name }}_w,
    {{ weighted(even, "weight * weight", x) | snippet }} as {{ name }}_w2,
    {{ weighted(even, "weight * weight", x ~ " * " ~ x) | snippet }} as {{ name }}_xw2,
    {{ weighted(even, "sampled", x) | snippet }} as {{ name }}_s,
    {% endfor %}
    {% for name in nullable %}
    {% set is_null = "cast(x_" ~ name ~ " is null as double)" %}
    {{ weighted(even, "weight", is_null) | snippet }} as {{ name }}_null_w,
    {{ weighted(even, "sampled", is_null) | snippet }} as {{ name }}_null_s,
    {% endfor %}
    count(*) as n_scored,
    {{ weighted(even, "cast(weight > 0 as bigint)") | snippet }} as n,
    {{ weighted(even, "weight") | snippet }} as w,
    {{ weighted(even, "weight * weight") | snippet }} as w2,
    {% if even %}weight{% else %}max(weight){% endif %} as w_max,
    {{ weighted(even, "sampled") | snippet }} as s
from terms
group by cell, labelled, actual_class, predicted_class, bin{% if even %}, weight, sampled{% endif %}
