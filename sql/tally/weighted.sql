{# The sum of a weight times a value, or with no value of the weight alone.
   With `even`, the rows of a group weigh the same. One plain sum then serves every weight, which is quicker. #}
{% macro weighted(even, weight, value=none) -%}
{% if value is none -%}
{% if even %}{{ weight | snippet }} * count(*){% else %}sum({{ weight | snippet }}){% endif %}
{%- else -%}
{% if even %}{{ weight | snippet }} * sum({{ value | snippet }}){% else %}sum({{ weight | snippet }} * {{ value | snippet }}){% endif %}
{%- endif %}
{%- endmacro %}
