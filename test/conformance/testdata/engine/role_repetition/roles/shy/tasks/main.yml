- set_fact: {trail: "{{ trail | default([]) + ['shy'] }}"}
  when: open is defined
