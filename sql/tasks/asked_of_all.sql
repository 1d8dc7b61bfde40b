-- Retrieval. One row: the queries that some model has results for, and those that every model has.
select
    count(coalesce({{ asked | joined }})) as of_some,
    count(case when {% for column in asked %}{{ column }} is not null and {% endfor %}true then 1 end) as of_all
from {{ joined }}
