-- Retrieval. One row: the judged queries, and those for which each model gave no result.
select
    {% for j in models %}
    count(case when not answered_{{ j }} then 1 end) as unanswered_{{ j }},
    {% endfor %}
    count(*) as judged
from {{ examples }}
where measurable
