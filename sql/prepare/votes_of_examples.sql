-- One row per vote on an example. Labels that match no prediction, or are of other days, are left out.
select votes.*
from {{ votes }} as votes
join {{ joined }} as joined on votes.k1 = joined.k1 and votes.k2 = joined.k2
where joined.outcome in ('used', 'unlabelled')
