-- One row per annotator, up to a limit, the busiest first: their error against the label that the others give.
select
    annotator,
    {% if by_majority %}
    avg(cast(vote <> others as double)) as error,
    {% else %}
    avg((vote - others) * (vote - others)) as mse,
    sqrt(avg((vote - others) * (vote - others))) as rmse,
    avg(abs(vote - others)) as mae,
    {% endif %}
    count(others) as n
from {{ votes }}
group by annotator
order by n desc, annotator
limit {{ most }}
