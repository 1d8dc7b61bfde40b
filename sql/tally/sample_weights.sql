-- One row, of the examples with a `sample_weight` above 0: counts, and the mean chance of being drawn, which is one
-- over that weight. The mean is of all, of the labelled, and of the labelled under their weights.
select
    count(*) as n,
    count(case when not measurable and s <> 1 then 1 end) as n_unlabelled_not_1,
    avg(1e0 / s) as of_all,
    avg(case when measurable then 1e0 / s end) as of_labelled,
    1e0 / avg(case when measurable then s end) as of_labelled_weighted
from {{ examples }}
where has_s and s > 0
