-- Classification. One row per example, with what each model's prediction costs. A mistake that is not listed costs 1.
select
    {% for j in models %}
    coalesce({% if costs %}costs_{{ j }}.cost, {% endif %}cast(predicted_{{ j }} <> actual as double)) as cost_{{ j }}, -- if cost_{{ j }}
    {% endfor %}
    examples.*
from {{ examples }} as examples
{% for j in models if costs %}
left join {{ costs }} as costs_{{ j }} on actual = costs_{{ j }}.truth and predicted_{{ j }} = costs_{{ j }}.guess -- if cost_{{ j }}
{% endfor %}
