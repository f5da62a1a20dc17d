- name: imported
  set_fact: {trail: "{{ trail | default([]) + ['imported'] }}"}
