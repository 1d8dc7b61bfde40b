-- Multiclass. One row per joined id, with each model's probability of the true class, and of its prediction.
select
    {% for j, classes in models %}
    case when squares_{{ j }} is not null then coalesce(
        case actual {% for c in classes %}when {{ c }} then p_{{ c }}_{{ j }} {% endfor %}end, 0e0
    ) end as p_true_{{ j }},
    case when squares_{{ j }} is not null then coalesce(
        case predicted_{{ j }} {% for c in classes %}when {{ c }} then p_{{ c }}_{{ j }} {% endfor %}end, 0e0
    ) end as score_{{ j }},
    {% endfor %}
    *
from {{ joined }} as joined
