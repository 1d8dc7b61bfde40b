-- One row per value of a text column, up to a limit: null, then the heaviest. `among` restricts the values.
select
    examples.{{ column }} as level,
    count(*) as n,
    {% if weighted %}sum(s) as w, sum(s * s) as w2{% else %}count(*) * 1e0 as w, count(*) * 1e0 as w2{% endif %}

from {{ examples }} as examples
{% if among %}
join {{ among }} as wanted on examples.{{ column }} = wanted.level
{% endif %}
where {% if labelled %}actual is not null{% else %}true{% endif %}{% if weighted %} and s > 0{% endif %}

group by examples.{{ column }}
order by examples.{{ column }} is null desc, w desc, examples.{{ column }}
limit {{ most }}
