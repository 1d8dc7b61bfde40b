-- One row per pooled id. An id that several datasets hold counts once, under the first. Parts are balanced by
-- `stratum` (label, weighted tags, source), and within it by `detail` (segments). `draw` is what a seed shuffles.
with everything as (
    {% for dataset in datasets %}
    select
        examples.k1,
        examples.k2,
        {{ loop.index0 }} as source,
        {% if dataset.ids %}
        ids.id,
        ids.parts,
        {% else %}
        cast(null as string) as id,
        cast(null as string) as parts,
        {% endif %}
        {% if has_groups %}grp{% else %}cast(null as string) as grp{% endif %},
        {% if not dataset.has_labels %}
        cast(null as string) as label,
        {% elif edges %}
        cast(1000 + case
            {% for edge in edges %}when actual <= {{ edge }} then {{ loop.index0 }} {% endfor %}
            when actual is not null then {{ edges | length }}
        end as string) as label,
        {% else %}
        lower(cast(actual as string)) as label,
        {% endif %}
        concat(''{% for tag in tags %}, cast({{ tag }} as string){% endfor %}) as tags,
        concat(''{% for segment in segments %}, coalesce({{ segment }}, ''), '|'{% endfor %}) as detail
    from {{ dataset.examples }} as examples
    {% if dataset.ids %}
    join (select distinct k1, k2, id, parts from {{ dataset.ids }}) as ids
        on examples.k1 = ids.k1 and examples.k2 = ids.k2
    {% endif %}
    {% if not loop.last %}union all{% endif %}

    {% endfor %}
),

numbered as (
    {% if datasets[1:] %}
    select *, row_number() over (partition by k1, k2 order by source) as copy from everything
    {% else %}
    select *, 1 as copy from everything
    {% endif %}
)

select
    k2,
    source,
    id,
    parts,
    grp,
    concat(coalesce(label, ''), '|', tags, '|', cast(source as string)) as stratum,
    detail,
    coalesce(parts, id, concat(cast(source as string), ':', cast(k2 as string))) as draw
from numbered
where copy = 1 or id is null
