-- One row per class, or one in all for numbers: the votes on what several annotators labelled.
select
    count(*) as votes,
    sum(1e0 / raters) as units,
    sum(case when consensus is null then 1e0 / raters else 0e0 end) as ties,
    sum(discord) as discord,
    {% if by_majority %}cast(null as double){% else %}var_samp(vote){% endif %} as variance
from {{ votes }}
where raters > 1
{% if by_majority %}
group by vote
{% endif %}
