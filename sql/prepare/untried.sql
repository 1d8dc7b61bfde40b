-- One row per joined id, in which a try that has no row lacks its values. A model owes an example as many tries as
-- it ever has, but no more than some model has of that example.
select
    {% for j, most in most_tries %}
    {% for measure in measures %}
    {% set lacks = measure.lacks ~ "_" ~ j %}
    case when tries_{{ j }} >= least(most_tries, {{ most }}) then {{ lacks }} -- if {{ lacks }}
    else 1e0 - (1e0 - {{ lacks }}) * tries_{{ j }} / least(most_tries, {{ most }}) end as {{ lacks }}, -- if {{ lacks }}
    {% endfor %}
    {% endfor %}
    {% for column in others if column != "actual" %}
    {{ column }}, -- if {{ column }}
    {% endfor %}
    actual
from {{ joined }}
