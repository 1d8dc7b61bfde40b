-- Retrieval. One row per query, with each model's value of every metric, by trec_eval's rules; null if not judged.
with judged as (
    select
        k1,
        k2,
        item,
        greatest(actual, 0e0) as gain,
        case when actual {% if min_relevance %}>= {{ min_relevance }}{% else %}> 0{% endif %} then 1e0 else 0e0 end as hit
    from {{ judgments }}
    where actual is not null
),

best_order as (
    select k1, k2, gain, hit, row_number() over (partition by k1, k2 order by gain desc, item) as nth
    from judged
),

wanted as (
    select
        k1,
        k2,
        {% for k in cutoffs %}
        sum(case when nth <= {{ k }} then gain / log2(nth + 1e0) else 0e0 end) as ideal_{{ k }},
        {% endfor %}
        sum(hit) as relevant
    from best_order
    group by k1, k2
),

scored as (
    select
        {% for j in found %}
        {% for k in cutoffs %}
        coalesce(found_{{ j }}.hits_{{ k }}, 0e0) / {{ k }} as precision_at_{{ k }}_{{ j }},
        coalesce(found_{{ j }}.hits_{{ k }} / nullif(wanted.relevant, 0), 0e0) as recall_at_{{ k }}_{{ j }},
        coalesce(found_{{ j }}.gained_{{ k }} / nullif(wanted.ideal_{{ k }}, 0), 0e0) as ndcg_at_{{ k }}_{{ j }},
        {% endfor %}
        coalesce(found_{{ j }}.hits / found_{{ j }}.retrieved, 0e0) as precision_{{ j }},
        coalesce(found_{{ j }}.hits / nullif(wanted.relevant, 0), 0e0) as recall_{{ j }},
        coalesce(found_{{ j }}.precisions / nullif(wanted.relevant, 0), 0e0) as ap_{{ j }},
        coalesce(found_{{ j }}.reciprocal, 0e0) as rr_{{ j }},
        found_{{ j }}.retrieved is not null as answered_{{ j }},
        {% endfor %}
        wanted.k1,
        wanted.k2
    from wanted
    {% for j, sums in found.items() %}
    left join {{ sums }} as found_{{ j }} on wanted.k1 = found_{{ j }}.k1 and wanted.k2 = found_{{ j }}.k2
    {% endfor %}
)

select *
from {{ joined }} as joined
left join scored using (k1, k2)
