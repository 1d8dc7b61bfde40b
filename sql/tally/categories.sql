-- One row per text column and value, up to a limit for each: null, then the heaviest. `among` restricts the values.
with population as (
    select {{ columns | joined }}, s
    from {{ examples }}
    where {{ counted }} and {{ weight }} > 0
)

{% for column in columns %}
{% if not loop.first %}union all {% endif %}(
    select
        {{ loop.index0 }} as place,
        {{ column }} as level,
        {% include "tally/size.sql" %}
    from population
    {% if among %}
    join {{ among }} as wanted on wanted.place = {{ loop.index0 }} and {{ column }} = wanted.level
    {% endif %}
    group by {{ column }}
    order by {{ column }} is null desc, w desc, {{ column }}
    limit {{ most }}
)
{% endfor %}
