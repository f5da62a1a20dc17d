- set_fact: {trail: "{{ trail | default([]) + [[d, v, param, given, shared, base_only, own | default('none')]] }}"}
- include_role: {name: inner}
  vars: {param: include, other: include}
