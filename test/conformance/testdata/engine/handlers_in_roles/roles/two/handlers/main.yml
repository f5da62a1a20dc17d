- name: late
  listen: topic
  set_fact: {trail: "{{ trail | default([]) + ['two ' ~ own] }}"}
