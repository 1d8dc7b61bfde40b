-- One row per example and model: each measure's mean over the trials, and the chance that any or all of k pass.
-- With c passes in n tries, all of k pass with chance C(c, k) / C(n, k): the product of (c - i) / (n - i) for i < k.
{% macro all_among(count, n, k) %}
case when max({{ count | snippet }}) < {{ k }} then 0e0 else exp(sum(
    case when i_{{ n }} < {{ k }} then ln(greatest({{ count | snippet }} - i_{{ n }}, 1e0) / greatest(n_{{ n }} - i_{{ n }}, 1e0)) end
)) end
{% endmacro %}
{% macro graded(measure) %}
max(case when {{ measure.value }} not in (0e0, 1e0) then 1 else 0 end)
{% endmacro %}
with counted as (
    select
        {% for measure in measures if measure.of_tries %}
        {% set n = measure.number %}
        count({{ measure.value }}) over (partition by k1, k2, model) as n_{{ n }},
        sum({{ measure.value }}) over (partition by k1, k2, model) as passes_{{ n }},
        sum(1e0 - {{ measure.value }}) over (partition by k1, k2, model) as fails_{{ n }},
        row_number() over (partition by k1, k2, model order by {{ measure.value }} nulls last) - 1 as i_{{ n }},
        {% endfor %}
        *
    from {{ valued }}
)

select
    {% for measure in measures %}
    {% set n = measure.number %}
    avg({{ measure.value }}) as {{ measure.value }},
    1e0 - count({{ measure.value }}) * 1e0 / count(*) as {{ measure.lacks }},
    {{ graded(measure) | snippet }} as graded_{{ n }},
    {% if measure.is_reviewed %}
    avg({{ measure.human }}) as {{ measure.human }},
    coalesce(avg(case when {{ measure.human }} is not null and {{ measure.stands_for }} > 0
        then {{ measure.stands_for }} end), 0e0) as {{ measure.stands_for }},
    {% endif %}
    {% for k in measure.any_of %}
    case when max(n_{{ n }}) >= {{ k }} and {{ graded(measure) | snippet }} = 0
        then 1e0 - {{ all_among("fails_" ~ n, n, k) | snippet }} end as any_{{ n }}_{{ k }},
    {% endfor %}
    {% for k in measure.all_of %}
    case when max(n_{{ n }}) >= {{ k }} and {{ graded(measure) | snippet }} = 0
        then {{ all_among("passes_" ~ n, n, k) | snippet }} end as all_{{ n }}_{{ k }},
    {% endfor %}
    {% endfor %}
    count(*) as tries,
    k1,
    k2,
    model
from counted
group by k1, k2, model
