-- Classification. One row per joined id, with each class's number in place of its code.
select
    {% for column in coded %}
    class_of_{{ column }}.number as {{ column }},
    {% endfor %}
    {{ others }}
from {{ joined }} as joined
{% for column in coded %}
left join {{ classes }} as class_of_{{ column }} on joined.{{ column }} = class_of_{{ column }}.code
{% endfor %}
