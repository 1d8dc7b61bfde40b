-- One row per cell: the examples that one model scored, and how much of a measure they lack.
select
    cell,
    count(case when {{ lacks }} > 0 then 1 end) as n_missing,
    count(*) as n,
    sum({{ weight }}) as w,
    sum({{ weight }} * {{ lacks }}) as lacking,
    sum(case when {{ lacks }} = 1 then {{ weight }} else 0e0 end) as absent,
    sum(case when {{ lacks }} > 0 and {{ lacks }} < 1 then {{ weight }} else 0e0 end) as partial,
    sum({{ weight }} * (1e0 - {{ lacks }}) * coalesce({{ value }}, 0e0)) as given
from {{ sliced }}
where scored_{{ model }} and {{ weight }} > 0 and ({{ not labelled }} or measurable)
group by cell
