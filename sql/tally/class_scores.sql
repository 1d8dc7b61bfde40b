-- One row per measurable example that a model scored: its score for one class. `regrouped` merges or drops cells.
{% from "tally/bin_of.sql" import bin_of %}
{% set target = targets[0] %}
select
    {{ target.number }} as target,
    {{ "part" if regrouped else "cell" }} as cell,
    {{ target.column }} + 0e0 as score,
    {{ bin_of(target.column, target.knots, target.parts) | snippet }} as bin,
    actual, w, s
from {{ sliced }} {% if regrouped %}join {{ regrouped }} using (cell){% endif %}

where scored_{{ model }} and measurable
