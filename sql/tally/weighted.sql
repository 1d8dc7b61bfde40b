{# The sum of `x` times a weight. Where weights are `even` throughout a cell, the query groups by them too, and one
   plain sum serves every weight. #}
{% macro weighted(weight, x, even) %}
{% if even %}{{ weight | snippet }} * sum({{ x | snippet }}){% else %}sum({{ weight | snippet }} * {{ x | snippet }}){% endif %}
{% endmacro %}
