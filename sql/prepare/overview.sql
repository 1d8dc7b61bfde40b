-- One row per outcome of the joined ids: the input rows behind them, and what each model gave.
select
    outcome,
    {% for input in inputs %}
    cast(coalesce(sum(n_{{ input }}), 0) as bigint) as n_{{ input }},
    {% endfor %}
    {% for model in models %}
    count(case when scored_{{ model }} then 1 end) as n_scored_{{ model }},
    {% endfor %}
    {% for column in outputs %}
    count({{ column }}) as n_{{ column }},
    {% endfor %}
    {% for column in scores %}
    min({{ column }}) < 0 or max({{ column }}) > 1 as beyond_{{ column }},
    {% endfor %}
    count(*) as n
from {{ joined }}
group by outcome
