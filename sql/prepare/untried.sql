-- One row per joined id, in which a try that has no row lacks its values. A model owes an example as many tries as
-- it ever has, but no more than some model has of that example.
select
    {% for j, most in most_tries %}
    {% for measure in measures %}
    case
        when tries_{{ j }} >= least(most_tries, {{ most }}) then {{ measure.lacks }}_{{ j }}
        else 1e0 - (1e0 - {{ measure.lacks }}_{{ j }}) * tries_{{ j }} / least(most_tries, {{ most }})
    end as {{ measure.lacks }}_{{ j }},
    {% endfor %}
    {% endfor %}
    {{ others }}
from {{ joined }}
