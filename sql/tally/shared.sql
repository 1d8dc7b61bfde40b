-- One row: how many examples of `held_out` have an id, or a group, that `seen` has too.
select count(*) as n
from {{ held_out }} as held_out
where exists (
    select 1
    from {{ seen }} as seen
    where {% for key in keys %}seen.{{ key }} = held_out.{{ key }}{% if not loop.last %} and {% endif %}{% endfor %}

)
