-- One row per model and number of tries: how many examples have that many.
{% for j in models %}
select {{ j }} as model, tries_{{ j }} as tries, count(*) as n
from {{ joined }}
where tries_{{ j }} is not null
group by tries_{{ j }}
{% if not loop.last %}union all{% endif %}

{% endfor %}
