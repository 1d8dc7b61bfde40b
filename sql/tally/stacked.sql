-- One row per example and `member` of a few models, or pairs: each member's columns under one set of names.
select
    {% for name, own in columns.items() %}
    case member {% for column in own %}when {{ loop.index0 }} then {{ column }} {% endfor %}end as {{ name }},
    {% endfor %}
    member,
    examples.*
from {{ examples }} as examples
cross join (values ({{ range(members) | joined("), (") }})) as members (member)
