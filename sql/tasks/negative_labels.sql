-- Regression. One row: how many labels there are, and those that are below 0.
select
    count(actual) as n,
    min(actual) as lowest,
    max(case when actual < 0 then actual end) as highest_negative,
    count(case when actual < 0 then 1 end) as negatives
from {{ examples }}
