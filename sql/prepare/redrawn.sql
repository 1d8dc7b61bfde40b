-- One row per joined id, with the weight that its label has among those that came back from `boresight sample`.
select
    joined.*,
    case
        when joined.stratum is null then joined.sample_weight * {{ of_others }}
        when trim(joined.stratum) = 'earlier label' then 1e0
        else joined.sample_weight * coalesce(strata.factor, 1e0)
    end as drawn_weight
from {{ joined }} as joined
left join {{ strata }} as strata on joined.stratum = strata.stratum
