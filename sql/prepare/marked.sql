-- One row per staged label. The rows of an id that a file of `sample` has all get one `stratum` and `sample_weight`,
-- so that a correction, a further vote or a second draw neither conflicts with the draw nor undoes it.
-- A copy of an earlier label is emptied where the label itself is there.
with told as (
    select
        *,
        case
            when actual is null then 'empty'
            when trim(stratum) = 'earlier label' then 'copy'
            when stratum is null then 'other'
            else 'drawn'
        end as origin
    from {{ staged }}
),

placed as (
    -- Of two draws, the one that was less likely to pick the example keeps it. Equal ones share such examples.
    select
        k1,
        k2,
        origin,
        stratum,
        sample_weight,
        max(case when origin = 'copy' then stratum end) over (partition by k1, k2) as copied,
        row_number() over (
            partition by k1, k2
            order by
                case origin when 'drawn' then 1 when 'other' then 2 when 'copy' then 3 else 4 end,
                stratum is null,
                sample_weight desc nulls last,
                case when (k2 & 1) = 0 then stratum end nulls last,
                stratum desc nulls last
        ) as place
    from told
    where k1 in (select k1 from told where stratum is not null)
),

chosen as (
    select k1, k2, origin, coalesce(stratum, copied) as stratum, sample_weight
    from placed
    where place = 1
)

select
    {% for column in others %}
    told.{{ column }},
    {% endfor %}
    chosen.stratum,
    coalesce(chosen.sample_weight, told.sample_weight) as sample_weight,
    case when told.origin <> 'copy' or chosen.origin = 'copy' then told.actual end as actual
from told
left join chosen on told.k1 = chosen.k1 and told.k2 = chosen.k2
