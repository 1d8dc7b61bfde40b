-- One row per combination of models that scored an example, the commonest first, up to a limit.
select
    {{ scored | joined }},
    count(*) as n,
    count(case when measurable then 1 end) as n_measurable
from {{ examples }}
group by {{ scored | joined }}
order by n desc, {{ scored | joined }}
limit {{ most }}
