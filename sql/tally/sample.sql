-- One row per sampled example. The id's hash chooses it, so the order and split of the files do not.
select
    {% for column in columns %}
    {{ column }},
    {% endfor %}
    {% for name, sql in terms %}
    case when actual is not null then {{ sql }} end as {{ name }},
    {% endfor %}
    u,
    k1,
    k2
from {{ examples }}
where u < {{ rate }}{% if labelled %} and actual is not null{% endif %}
