-- One row per judged query, with each model's value of every retrieval metric, by trec_eval's rules.
with judged as (
    select k1, k2, item, greatest(actual, 0e0) as gain
    from {{ judgments }}
    where actual is not null
),

best_order as (
    select k1, k2, gain, row_number() over (partition by k1, k2 order by gain desc, item) as nth
    from judged
),

wanted as (
    select
        k1,
        k2,
        {% for k in cutoffs %}
        sum(case when nth <= {{ k }} then gain / log2(nth + 1e0) else 0e0 end) as ideal_{{ k }},
        {% endfor %}
        sum(case when gain > 0 then 1e0 else 0e0 end) as relevant
    from best_order
    group by k1, k2
),

{% for model in models %}
ordered_{{ model.number }} as (
    select
        results.k1,
        results.k2,
        coalesce(judged.gain, 0e0) as gain,
        case when judged.gain > 0 then 1e0 else 0e0 end as hit,
        row_number() over (
            partition by results.k1, results.k2
            order by
                {% if "score" in model.outputs %}results.score_{{ model.slot }} desc nulls last,{% endif %}
                {% if "place" in model.outputs %}
                case when {% if "score" in model.outputs %}results.score_{{ model.slot }} is null{% else %}true{% endif %}
                    then results.place_{{ model.slot }} end nulls last,
                {% endif %}
                results.item desc
        ) as nth
    from {{ predictions }} as results
    left join judged on results.k1 = judged.k1 and results.k2 = judged.k2 and results.item = judged.item
    where
        {% if model.code is not none %}results.model = {{ model.code }} and{% endif %}
        coalesce({% for output in model.outputs %}results.{{ output }}_{{ model.slot }}, {% endfor %}null) is not null
),

found_{{ model.number }} as (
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
    from (
        select *, sum(hit) over (partition by k1, k2 order by nth) as hits_so_far
        from ordered_{{ model.number }}
    ) as running
    group by k1, k2
),

{% endfor %}
scored as (
    select
        {% for model in models %}
        {% set j = model.number %}
        {% for k in cutoffs %}
        coalesce(found_{{ j }}.hits_{{ k }}, 0e0) / {{ k }} as precision_at_{{ k }}_{{ j }},
        coalesce(found_{{ j }}.hits_{{ k }} / nullif(wanted.relevant, 0), 0e0) as recall_at_{{ k }}_{{ j }},
        coalesce(found_{{ j }}.gained_{{ k }} / nullif(wanted.ideal_{{ k }}, 0), 0e0) as ndcg_at_{{ k }}_{{ j }},
        {% endfor %}
        coalesce(found_{{ j }}.hits / found_{{ j }}.retrieved, 0e0) as precision_{{ j }},
        coalesce(found_{{ j }}.hits / nullif(wanted.relevant, 0), 0e0) as recall_{{ j }},
        coalesce(found_{{ j }}.precisions / nullif(wanted.relevant, 0), 0e0) as ap_{{ j }},
        coalesce(found_{{ j }}.reciprocal, 0e0) as rr_{{ j }},
        {% endfor %}
        wanted.k1,
        wanted.k2
    from wanted
    {% for model in models %}
    left join found_{{ model.number }} on wanted.k1 = found_{{ model.number }}.k1 and wanted.k2 = found_{{ model.number }}.k2
    {% endfor %}
)

select * from scored
