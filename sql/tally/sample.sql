-- One row per sampled example. The id's hash chooses it, so the order and split of the files do not.
select
    {{ columns | joined }},
    {% for name, sql in terms.items() %}
    case when measurable then {{ sql }} end as {{ name }},
    {% endfor %}
    measurable{% if keyed %}, u, k1, k2{% endif %}

from {{ examples }}
where u < {{ rate }}{% if labelled %} and measurable{% endif %}
