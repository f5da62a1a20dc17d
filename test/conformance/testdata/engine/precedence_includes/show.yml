- set_fact: {trail: "{{ trail | default([]) + [[a, b, c]] }}"}
- set_fact: {trail: "{{ trail | default([]) + [[a, b, c]] }}"}
  vars: {a: task, b: task, c: task}
