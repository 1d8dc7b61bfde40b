-- One row per joined id, with its outcome, and null for what the dataset lacks.
select
    *,
    {% for column, type in absent %}
    cast(null as {{ type }}) as {{ column }},
    {% endfor %}
    case
        when {% if has_where %}not coalesce(keep, false){% else %}false{% endif %} then 'excluded'
        when {% if has_label %}actual is null{% else %}true{% endif %} then 'unlabelled'
        {% for column in weights %}
        when {{ column }} is null then 'quarantined'
        {% endfor %}
        else 'used'
    end as outcome
from {{ joined }}
