-- One row: which examples have a value of one measure, and how far each model's values reach.
with examples as (
    select *, coalesce({{ measure.valued }}, false) and ({{ not uses_label }} or measurable) as counts
    from {{ joined }}
    where outcome in ('used', 'unlabelled')
)

select
    {% for j in models %}
    {% set value = measure.value ~ "_" ~ j %}
    count(case when scored_{{ j }} and counts and {{ value }} is not null then 1 end) as n_valued_{{ j }},
    count(case when scored_{{ j }} and counts and {{ value }} is null then 1 end) as n_dropped_{{ j }},
    count(case when scored_{{ j }} and {{ measure.lacks }}_{{ j }} > 0 then 1 end) as n_lacking_{{ j }},
    count(case when counts and {{ value }} not in (0e0, 1e0) then 1 end) as fractions_{{ j }},
    min(case when counts then {{ value }} end) as lowest_{{ j }},
    max(case when counts then {{ value }} end) as highest_{{ j }},
    {% if measure.is_reviewed %}
    {% set human = measure.human ~ "_" ~ j %}
    min(case when counts then {{ human }} end) as lowest_human_{{ j }},
    max(case when counts then {{ human }} end) as highest_human_{{ j }},
    count(case when {{ human }} is not null and {{ measure.stands_for }}_{{ j }} = 0 then 1 end) as weightless_{{ j }},
    {% endif %}
    {% endfor %}
    count(case when counts and graded_{{ measure.number }} = 1 then 1 end) as graded,
    max(most_tries) as most_tries,
    count(case when counts and not measurable then 1 end) as unlabelled,
    count(case when counts and {{ sample_weight }} is null then 1 end) as unsampled,
    count(case when counts then 1 end) as n
from examples
