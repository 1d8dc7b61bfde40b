-- One row per staged row that must not be used: a duplicate, a superseded row, or a side of a conflict.
-- `dispute` is the position, among the contents and then the facts, of the first column that the sides differ in.
-- A row in which all `answers` are empty loses to one that is filled in.
with numbered as (
    select
        *,
        row_number() over (partition by {{ key + contents + times }} order by pos) as copy,
        dense_rank() over (
            partition by {{ key }}
            order by {% for column in contents %}{{ column }} nulls last, {% endfor %}k1
        ) as content,
        rank() over (
            partition by {{ key }}
            order by
                {% for column in times %}{{ column }} desc nulls last, {% endfor %}
                {% if answers %}coalesce({{ answers }}) is null, {% endif %}k1
        ) as age
    from {{ staged }}
    where k1 in (select k1 from {{ suspects }})
),

aged as (
    -- A row with no time is not known to be older, so it loses only to one that says the same.
    select
        *,
        case
            when copy > 1 then 'duplicate'
            when age > 1 and (
                age > min(age) over (partition by {{ key }}, content)
                {% for column in times %} or {{ column }} is not null{% endfor %}
                {% if answers %} or coalesce({{ answers }}) is null{% endif %}
            ) then 'superseded'
        end as outlived
    from numbered
),

placed as (
    -- An item that was retrieved twice keeps its better place.
    select
        *,
        {% if ranked_by %}
        coalesce(outlived, case when rank() over (
            partition by {{ key }}, outlived
            order by
                {% if ranked_by.score is defined %}{{ ranked_by.score }} desc nulls last, {% endif %}
                {% if ranked_by.place is defined %}{{ ranked_by.place }} nulls last, {% endif %}k1
        ) > 1 then 'superseded' end) as lost
        {% else %}
        outlived as lost
        {% endif %}
    from aged
),

judged as (
    select
        *,
        case
            when lost is not null then null
            {% for column, among in agreements %}
            when min({{ column }}) over (partition by {{ among }}, lost)
                <> max({{ column }}) over (partition by {{ among }}, lost) then {{ loop.index0 }}
            {% endfor %}
            when count(*) over (partition by {{ key }}, lost) > 1 then -1
        end as own_dispute
    from placed
),

with_copies as (
    -- No row stands for the copies of a side, so they are lost with it. A placeholder id has few sides and many copies.
    select pos, k1, k2, lost, max(own_dispute) over (partition by {{ key + contents + times }}) as dispute
    from judged
)

select pos, k1, k2, case when dispute is null then lost else 'quarantined' end as outcome, dispute
from with_copies
where lost is not null or dispute is not null
