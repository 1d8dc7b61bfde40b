-- One row per column, cell and value or bin of values: its examples and their weight. Nulls have a null bin.
-- The columns of one scan share its joins. On the `whole`, which is one cell, each column has a scan to itself.
{% from "tally/bin_of.sql" import bin_of %}
{% macro by_column(columns) %}
{% if whole %}{{ caller(columns[0]) | snippet }}{% else %}
case{% for column in columns %} when grouping(bin_{{ column.place }}) = 0 then {{ caller(column) | snippet }}{% endfor %} end
{%- endif %}
{%- endmacro %}
{% for columns in scans %}
select
    {% call(column) by_column(columns) %}{{ column.place }}{% endcall %} as place,
    {% if whole %}0 as {% endif %}cell,
    cast({% call(column) by_column(columns) %}bin_{{ column.place }}{% endcall %} as double) as bin,
    {% for name, end in (("lowest", "min"), ("highest", "max")) %}
    cast({% call(column) by_column(columns) %}{% if column.knots %}{{ end }}(x_{{ column.place }}){% else %}bin_{{ column.place }}{% endif %}{% endcall %} as double) as {{ name }},
    {% endfor %}
    {% call(column) by_column(columns) %}{% if column.weighted %}count(case when s > 0 then 1 end){% else %}count(*){% endif %}{% endcall %} as n,
    {% call(column) by_column(columns) %}{% if column.weighted %}sum(s){% else %}count(*) * 1e0{% endif %}{% endcall %} as w,
    {% call(column) by_column(columns) %}{% if column.weighted %}sum(s * s){% else %}count(*) * 1e0{% endif %}{% endcall %} as w2
from (
    select
        {% for column in columns %}
        {% if column.knots %}
        {{ column.alias }} as x_{{ column.place }},
        case when {{ column.alias }} is not null then cast({{ bin_of(column.alias, column.knots, 0, parts) | snippet }} as {% if column.knots | length * parts <= 2 ** 15 %}smallint{% else %}int{% endif %}) end
        {% elif column.coded %}
        cast({{ column.alias or 0 }} as smallint)
        {% else %}
        {{ column.alias }} + 0e0
        {% endif %}
        as bin_{{ column.place }},
        {% endfor %}
        cell,
        s
    from {{ sliced }} as sliced
    where {% if labelled %}actual is not null{% else %}true{% endif %}{% if weighted %} and s > 0{% endif %}{% if rate < 1 %} and u < {{ rate }}{% endif %}

) as binned
{% if whole %}
group by bin_{{ columns[0].place }}
{% else %}
group by grouping sets ({% for column in columns %}(cell, bin_{{ column.place }}){% if not loop.last %}, {% endif %}{% endfor %})
{% endif %}
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
