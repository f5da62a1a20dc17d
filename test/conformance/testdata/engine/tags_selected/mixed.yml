- set_fact: {trail: "{{ trail | default([]) + ['mixed plain'] }}"}
- set_fact: {trail: "{{ trail | default([]) + ['mixed other'] }}"}
  tags: other
- set_fact: {trail: "{{ trail | default([]) + ['mixed dropped'] }}"}
  tags: dropped
