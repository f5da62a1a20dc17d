- set_fact: {n: "{{ n | default(0) | int + 1 }}"}
- set_fact: {trail: "{{ trail | default([]) + [n ~ ''] }}"}
- include_tasks: recursive.yml
  when: n | int < 3
