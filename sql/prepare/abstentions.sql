-- One row: how many rows of labels are empty, though other annotators gave their example a label.
select count(*) as n
from (
    {% for table in staged %}
    select k1, k2 from {{ table }} where actual is null {% if not loop.last %}union all{% endif %}

    {% endfor %}
) as blanks
join {{ joined }} as joined on blanks.k1 = joined.k1 and blanks.k2 = joined.k2
where joined.outcome = 'used'
