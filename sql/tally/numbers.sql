-- One row per column, cell and value or bin of values: its examples and their weight. Nulls have a null bin.
{% from "tally/bin_of.sql" import bin_of %}
with stacked as (
    select
        listed.place,
        cell,
        case listed.place
            {% for column in columns %}
            when {{ loop.index0 }} then {% if column.alias %}cast({{ column.alias }} as double) + {% endif %}0e0
            {% endfor %}
        end as x,
        case listed.place
            {% for column in columns %}
            when {{ loop.index0 }} then {% if column.weighted %}s{% else %}1e0{% endif %}

            {% endfor %}
        end as d
    from {{ sliced }} as sliced
    cross join ({% for column in columns %}select {{ loop.index0 }} as place{% if not loop.last %} union all {% endif %}{% endfor %}) as listed
    where {% if labelled %}actual is not null{% else %}true{% endif %}

),

binned as (
    select
        place,
        cell,
        x,
        d,
        case
            when x is null then null
            {% for column in columns %}
            {% if column.knots %}
            when place = {{ loop.index0 }} then cast({{ bin_of("x", column.knots, 0, parts) | snippet }} as double)
            {% endif %}
            {% endfor %}
            else x
        end as bin
    from stacked
    where d > 0
)

select place, cell, bin, min(x) as lowest, max(x) as highest, count(*) as n, sum(d) as w, sum(d * d) as w2
from binned
group by place, cell, bin
