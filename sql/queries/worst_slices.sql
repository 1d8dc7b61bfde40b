-- The 20 slices that fall furthest behind their model's overall primary metric, in the newest run.
with judged as (
    select
        metrics.*,
        case runs.primary_better when 'higher' then -value when 'zero' then abs(value) else value end as badness,
        coalesce((runs.config ->> '$.alarms.min_n')::bigint, 30) as min_n
    from latest.metrics as metrics
    join latest.runs as runs on metrics.metric = runs.primary_metric
    where class is null and value is not null
)

select
    part.dataset,
    part.model,
    part.segment,
    part.slice,
    part.metric,
    part.value,
    whole.value as overall,
    part.n
from judged as part
join judged as whole on whole.dataset = part.dataset and whole.model = part.model and whole.segment = 'all'
where part.badness > whole.badness and part.n >= part.min_n
    and not exists (select 1 from latest.cv as cv where cv.segment = part.segment)
order by part.badness - whole.badness desc, part.dataset, part.model, part.segment, part.slice
limit 20
