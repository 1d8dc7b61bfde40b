-- One row per example, with more tags: each marks the examples that have a wanted value of a segment.
select
    {% for tag, column in tags %}
    examples.{{ column }} is not distinct from wanted.of_{{ tag }} as {{ tag }},
    {% endfor %}
    examples.*
from {{ examples }} as examples
cross join {{ wanted }} as wanted
