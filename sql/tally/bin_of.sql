{# The bin of a value: a binary search for its piece among the knots, then its part of that piece. #}
{% macro bin_of(column, knots, first, parts) %}
{% if knots | length == 1 %}
{% set low, scale = knots[0] %}
{{ first * parts }} + floor(least(greatest(({{ column }} - {{ low }}) * {{ scale }}, 0e0), {{ parts - 1 }}))
{%- else %}
{% set half = knots | length // 2 %}
case when {{ column }} < {{ knots[half][0] }}
then {{ bin_of(column, knots[:half], first, parts) | snippet }}
else {{ bin_of(column, knots[half:], first + half, parts) | snippet }} end
{%- endif %}
{% endmacro %}
