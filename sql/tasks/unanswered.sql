-- Retrieval. One row: the judged queries, and those of its own for which each model gave no result.
select
    {% for j in models %}
    count(case when scored_{{ j }} and not answered_{{ j }} then 1 end) as unanswered_{{ j }},
    {% endfor %}
    count(*) as judged
from {{ examples }}
where measurable
