-- One row per id, with the mean of people's values of each model's output. A review of no output is left out.
with matched as (
    select *
    from {{ staged }} as reviews
    {% if by_model %}
    where model in ({% for _, code in models %}{{ code }}, {% endfor %}null)
    {% if predictions %}
    and exists (
        select 1
        from {{ predictions }} as predictions
        where predictions.k1 = reviews.k1 and predictions.k2 = reviews.k2 and predictions.model = reviews.model
    )
    {% endif %}
    {% endif %}
)

select
    {% for column in columns %}
    {% if by_model %}
    {% for j, code in models %}
    avg(case when model = {{ code }} then {{ column }} end) as {{ column }}_{{ j }},
    {% endfor %}
    {% else %}
    avg({{ column }}) as {{ column }},
    {% endif %}
    {% endfor %}
    k1,
    k2,
    count(*) as n_reviews
from matched
group by k1, k2
