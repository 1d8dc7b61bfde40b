-- One row: the number of examples with each tag.
select
    {% for tag in tags %}
    count(case when {{ tag }} then 1 end) as {{ tag }}{% if not loop.last %},{% endif %}

    {% endfor %}
from {{ examples }}
