-- Binary. One row: the positive labels, and the range of each model's scores on either side of its predictions.
select
    {% for j in models %}
    min(score_{{ j }}) as lowest_{{ j }},
    count(case when predicted_{{ j }} = 0 then 1 end) as negatives_{{ j }},
    max(case when predicted_{{ j }} = 0 then score_{{ j }} end) as highest_of_negatives_{{ j }},
    min(case when predicted_{{ j }} = 1 then score_{{ j }} end) as lowest_of_positives_{{ j }},
    {% endfor %}
    count(case when actual = 1 then 1 end) as positives,
    count(actual) as labelled,
    count(*) as n
from {{ examples }}
