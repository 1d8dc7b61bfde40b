-- One row per label that an annotator gave to a `unit`: an example, or an item of one. `raters` is how many labelled
-- the unit, `consensus` is their label, and `others` is what that would be without this annotator.
with given as (
    -- Where labels sit in the predictions, each model's row repeats them.
    select distinct {{ unit }}, annotator, actual as vote
    from {{ staged }}
    where actual is not null
),

{% if by_majority %}
counted as (
    select
        {{ unit }},
        vote,
        count(*) as alike,
        row_number() over (partition by {{ unit }} order by count(*) desc, vote) as place
    from given
    group by {{ unit }}, vote
),

podium as (
    select
        {{ unit }},
        {% for place in (1, 2, 3) %}
        coalesce(max(case when place = {{ place }} then alike end), 0) as votes_{{ place }},
        {% endfor %}
        max(case when place = 1 then vote end) as class_1,
        max(case when place = 2 then vote end) as class_2,
        cast(sum(alike) as bigint) as raters
    from counted
    group by {{ unit }}
)

select
    {{ unit }},
    annotator,
    vote,
    raters,
    case when votes_1 > votes_2 then class_1 end as consensus,
    case
        when place = 1 and votes_1 - 1 > votes_2 then class_1
        when place = 1 and votes_2 > greatest(votes_1 - 1, votes_3) then class_2
        when place = 2 and votes_1 > greatest(votes_2 - 1, votes_3) then class_1
        when place > 2 and votes_1 > votes_2 then class_1
    end as others,
    -- The vote's part in the disagreement that Krippendorff's alpha observes.
    cast(raters - alike as double) / nullif(raters - 1, 0) as discord
from given
join counted using ({{ unit }}, vote)
join podium using ({{ unit }})
{% else %}
means as (
    -- The mean of equal numbers may be rounded off them.
    select {{ unit }}, count(*) as raters, least(greatest(avg(vote), min(vote)), max(vote)) as consensus
    from given
    group by {{ unit }}
)

select
    {{ unit }},
    annotator,
    vote,
    raters,
    consensus,
    consensus + (consensus - vote) / nullif(raters - 1, 0) as others,
    2e0 * raters * (vote - consensus) * (vote - consensus) / nullif(raters - 1, 0) as discord
from given
join means using ({{ unit }})
{% endif %}
