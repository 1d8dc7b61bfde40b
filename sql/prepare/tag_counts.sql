-- One row: the number of examples with each tag, and of all.
select
    {% for tag in tags %}
    count(case when {{ tag }} then 1 end) as {{ tag }},
    {% endfor %}
    count(*) as n
from {{ examples }}
