-- At least one row per id whose rows may repeat or disagree. It is a quick test that may catch too much:
-- dropped.sql is exact, and sees only these ids.
select k1
from {{ staged }}
{% if models %}
group by k1
having count(*) > bit_count(bit_or(case model
    {% for model in models %}when {{ model }} then cast({{ 2 ** (loop.index0 % 62) }} as bigint) {% endfor %}
end))
{% else %}
group by {{ ["k1"] + keys }}
having count(*) > 1
{% endif %}
{% if has_facts %}
union all
select k1
from {{ staged }}
group by k1
having min(facts) <> max(facts)
{% endif %}
