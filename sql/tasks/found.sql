-- Retrieval. One row per query that one model answered, with sums over its results in their order.
with ordered as (
    select
        results.k1,
        results.k2,
        coalesce(judged.gain, 0e0) as gain,
        coalesce(judged.hit, 0e0) as hit,
        row_number() over (
            partition by results.k1, results.k2
            order by
                {% if score %}{{ score }} desc nulls last,{% endif %}
                {% if place %}case when {{ score or "null" }} is null then {{ place }} end nulls last,{% endif %}
                results.item desc
        ) as nth
    from {{ results }} as results
    left join {{ judged }} as judged
        on results.k1 = judged.k1 and results.k2 = judged.k2 and results.item = judged.item
    where coalesce({{ score or "null" }}, {{ place or "null" }}) is not null
),

running as (
    select *, sum(hit) over (partition by k1, k2 order by nth) as hits_so_far
    from ordered
)

select
    k1,
    k2,
    {% for k in cutoffs %}
    sum(case when nth <= {{ k }} then hit else 0e0 end) as hits_{{ k }},
    sum(case when nth <= {{ k }} then gain / log2(nth + 1e0) else 0e0 end) as gained_{{ k }},
    {% endfor %}
    count(*) as retrieved,
    sum(hit) as hits,
    sum(hit * hits_so_far / nth) as precisions,
    max(hit / nth) as reciprocal
from running
group by k1, k2
