-- One row per joined id, with the weight that its label has among those that came back from `boresight sample`.
select joined.*, joined.sample_weight * coalesce(strata.factor, 1e0) as drawn_weight
from {{ joined }} as joined
left join {{ strata }} as strata on joined.stratum = strata.stratum
