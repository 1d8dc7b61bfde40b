-- One row per outcome of the joined ids: the input rows behind them, and what each model gave.
select
    outcome,
    {% for input in inputs %}
    cast(coalesce(sum(n_{{ input }}), 0) as bigint) as n_{{ input }},
    {% endfor %}
    {% for column in outputs %}
    count({{ column }}) as n_{{ column }},
    {% endfor %}
    {% for column in scores %}
    min({{ column }}) as min_{{ column }},
    max({{ column }}) as max_{{ column }},
    {% endfor %}
    {% for model, columns in models %}
    count(case when {% for column in columns %}{{ column }} is not null or {% endfor %}false then 1 end) as n_scored_{{ model }},
    {% endfor %}
    count(*) as n
from {{ joined }}
group by outcome
