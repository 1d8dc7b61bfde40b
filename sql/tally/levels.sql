-- One row per slice of a segment, the largest first, up to a limit.
select {% for column in columns %}{{ column }}, {% endfor %}count(*) as n
from {{ examples }}
group by {% for column in columns %}{{ column }}{% if not loop.last %}, {% endif %}{% endfor %}

order by n desc{% for column in columns %}, {{ column }} nulls last{% endfor %}

limit {{ most }}
