- set_fact: {trail: "{{ trail | default([]) + ['role plain'] }}"}
- set_fact: {trail: "{{ trail | default([]) + ['role wanted'] }}"}
  tags: wanted
