- name: same
  set_fact: {trail: "{{ trail | default([]) + ['one same'] }}"}
- name: listener
  listen: [topic]
  set_fact: {trail: "{{ trail | default([]) + ['one listens as ' ~ role_name] }}"}
