-- One row per stratum of each of the largest groups. The rarest strata count as one, the empty name.
with largest as (
    select grp
    from {{ pool }}
    group by grp
    order by count(*) desc, md5(grp)
    limit {{ most }}
),

common as (
    select stratum
    from {{ pool }}
    group by stratum
    order by count(*) desc, stratum
    limit {{ most_strata }}
)

select pool.grp, coalesce(common.stratum, '') as stratum, count(*) as n
from {{ pool }} as pool
join largest on pool.grp = largest.grp
left join common on pool.stratum = common.stratum
group by pool.grp, coalesce(common.stratum, '')
