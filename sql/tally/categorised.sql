-- One row per categorised example that is a mistake, with its loss. A row with no id holds the loss of all the others.
with listed as (
    {% if ids %}
    select distinct ids.k1, ids.k2, ids.id
    from {{ ids }} as ids
    join {{ sheet }} as sheet on ids.id = sheet.id
    {% else %}
    select k2, id from {{ sheet }}
    {% endif %}
)

select listed.id, sum(mistakes.loss) as loss_now
from {{ mistakes }} as mistakes
left join listed on mistakes.k2 = listed.k2{% if ids %} and mistakes.k1 = listed.k1{% endif %}

group by listed.id
