-- One row per cell: sums of the difference between two models' losses, on the labelled examples that both scored.
with differences as (
    select
        cell,
        {% for term in terms %}
        ({{ term.a }}) - ({{ term.b }}) as d_{{ term.name }},
        {{ term.b }} as b_{{ term.name }},
        {% endfor %}
        {{ weight }} as weight
    from {{ sliced }}
    where scored_{{ a }} and scored_{{ b }} and actual is not null and {{ weight }} > 0
)

select
    cell,
    {% for term in terms %}
    {% set d = "d_" ~ term.name %}
    count({{ d }}) as {{ term.name }}_n,
    sum(weight * b_{{ term.name }}) as {{ term.name }}_b_w,
    sum(weight * {{ d }}) as {{ term.name }}_d_w,
    sum(weight * weight * {{ d }}) as {{ term.name }}_d_w2,
    sum((weight * {{ d }}) * (weight * {{ d }})) as {{ term.name }}_d_xw2,
    {% endfor %}
    count(*) as n,
    sum(weight) as w,
    sum(weight * weight) as w2,
    max(weight) as w_max
from differences
group by cell
