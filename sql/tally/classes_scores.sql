-- `class_scores.sql` for several classes in one scan: one row per example and class.
{% from "tally/bin_of.sql" import bin_of %}
select
    target,
    cell,
    case target {% for target in targets %}when {{ target.number }} then {{ target.column }} {% endfor %}end + 0e0 as score,
    case target
        {% for target in targets %}
        when {{ target.number }} then {{ bin_of(target.column, target.knots, target.parts) | snippet }}
        {% endfor %}
    end as bin,
    actual, w, s
from {{ sliced }}
cross join (values ({{ targets | map(attribute="number") | joined("), (") }})) as targets (target)
where scored_{{ model }} and measurable
