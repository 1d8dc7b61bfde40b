{# The bin of a value: a binary search for its piece among the knots, then its part of that piece. 0 without knots. #}
{% macro bin_of(column, knots, parts, first=0) %}
{% set half = knots | length // 2 %}
{% if half %}
case when {{ column }} < {{ knots[half].low }}
then {{ bin_of(column, knots[:half], parts, first) | snippet }}
else {{ bin_of(column, knots[half:], parts, first + half) | snippet }} end
{% elif knots %}
{{ first * parts }} + floor(least(greatest(({{ column }} - {{ knots[0].low }}) * {{ knots[0].scale }}, 0e0), {{ parts - 1 }}))
{% else %}
0
{% endif %}
{% endmacro %}
