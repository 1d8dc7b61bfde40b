-- One row per staged prediction, with what its measures are made of: its own columns, and its example's.
select
    {% for column in of_rows %}
    predictions.{{ column }},
    {% endfor %}
    {% for column in of_examples %}
    joined.{{ column }},
    {% endfor %}
    predictions.k1,
    predictions.k2,
    predictions.model
from {{ predictions }} as predictions
{% if of_examples %}
join {{ joined }} as joined on predictions.k1 = joined.k1 and predictions.k2 = joined.k2
{% endif %}
