-- Retrieval. One row per query. `asked` is 1 for each model that has results for it, judged or not, and else null.
select *
from {{ joined }} as joined
{% for j, rows in results.items() %}
left join (select distinct k1, k2, 1 as asked_{{ j }} from {{ rows }} as results) as of_{{ j }} using (k1, k2)
{% endfor %}
