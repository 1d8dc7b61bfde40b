-- One row per value of a text column, up to a limit: null, then the heaviest. `among` restricts the values.
select
    examples.{{ column }} as level,
    {% include "tally/size.sql" %}
from {{ examples }} as examples
{% if among %}
join {{ among }} as wanted on examples.{{ column }} = wanted.level
{% endif %}
where {{ counted }} and {{ weight }} > 0
group by examples.{{ column }}
order by examples.{{ column }} is null desc, w desc, examples.{{ column }}
limit {{ most }}
