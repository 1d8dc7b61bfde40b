-- One row per joined id, with each model's measures. `graded` is 1 where some row holds neither 0 nor 1.
with wide as (
    select
        {% for j in models %}
        max(case when model = {{ j }} then 1 end) as answered_{{ j }},
        max(case when model = {{ j }} then tries end) as tries_{{ j }},
        {% for column in columns %}
        max(case when model = {{ j }} then {{ column }} end) as {{ column }}_{{ j }},
        {% endfor %}
        {% endfor %}
        {% for measure in measures %}
        count({{ measure.value }}) > 0 as {{ measure.valued }},
        max(graded_{{ measure.number }}) as graded_{{ measure.number }},
        {% endfor %}
        max(tries) as most_tries,
        k1,
        k2
    from {{ tries }} as tried
    group by k1, k2
)

select *
from {{ joined }} as joined
left join wide using (k1, k2)
