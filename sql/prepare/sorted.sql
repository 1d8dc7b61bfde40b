-- One row per joined id, with its outcome, and whether each model scored it.
-- A model that the join carried no output of has scored every example.
select
    *,
    {% for number, given in models %}
    {% for column in given %}{{ column }} is not null or {% endfor %}{{ not given }} as scored_{{ number }}, -- if scored_{{ number }}
    {% endfor %}
    {{ measurable }} as measurable,
    case
        when not coalesce({{ "keep" if has_where else true }}, false) then 'excluded'
        when not ({{ measurable }}) then 'unlabelled'
        {% for column in weights %}
        when {{ column }} is null then 'quarantined'
        {% endfor %}
        else 'used'
    end as outcome
from {{ joined }}
