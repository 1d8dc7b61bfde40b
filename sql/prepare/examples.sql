-- One row per example: its label, weights, segments, tags and features, and each model's columns, which end in
-- the model's number. `u` is a uniform draw from [0, 1) that depends on the id alone.
with tagged as (
    select
        {% for column in columns %}
        {{ column }}, -- if {{ column }}
        {% endfor %}
        {% for segment in absent_segments %}
        cast(null as string) as {{ segment }}, -- if {{ segment }}
        {% endfor %}
        {% for tag, flags in tags %}
        {% for flag in flags %}coalesce({{ flag }}, false) or {% endfor %}false as {{ tag }}, -- if {{ tag }}
        {% endfor %}
        -- A weight so small that its square would vanish is 0.
        case when {{ sample_weight }} < 1e-60 then 0e0 else coalesce({{ sample_weight }}, 1e0) end as s,
        {{ sample_weight }} is not null as has_s, -- if has_s
        case when {{ weight }} < 1e-60 then 0e0 else coalesce({{ weight }}, 1e0) end as harm,
        {% if has_id %}
        (k1 & 4503599627370495) / 4503599627370496e0 as u
        {% else %}
        ((k1 & 4503599627370495) / 4503599627370496e0 + twin * 6180339887498949e-16) % 1e0 as u
        {% endif %}
    from {{ joined }}
    where {{ not leaves_out }} or outcome in ('used', 'unlabelled')
)

select *, s * harm as b
from tagged
