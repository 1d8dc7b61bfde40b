-- One row per stratum of `boresight sample`, and one for all other examples: its examples, labels and their weight.
select
    stratum,
    count(*) as n,
    count(case when measurable then 1 end) as labelled,
    coalesce(sum(case when measurable then sample_weight end), 0e0) as weight
from {{ joined }}
where outcome in ('used', 'unlabelled')
group by stratum
