{# The columns of a `Size`. Without weights, counting is quicker than summing. #}
{% if weighted %}
count(case when s > 0 then 1 end) as n, sum(s) as w, sum(s * s) as w2
{% else %}
count(*) as n, count(*) * 1e0 as w, count(*) * 1e0 as w2
{% endif %}
