-- One row per staged row, with the annotators' common label in place of its own.
-- With `once_for`, only the first of the rows that differ in nothing but their annotator.
select {{ columns }}, consensus as actual
from {{ staged }} as staged
left join (select distinct {{ unit }}, consensus from {{ votes }}) as decided using ({{ unit }})
{% if once_for %}
where pos in (select min(pos) from {{ staged }} group by {{ once_for }})
{% endif %}
