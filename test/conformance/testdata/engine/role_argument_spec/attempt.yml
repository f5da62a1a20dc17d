- block:
    - include_role: {name: strict}
      vars: {size: "{{ item.size | string }}", mode: "{{ item.mode }}"}
  rescue:
    - set_fact: {trail: "{{ trail | default([]) + ['refused'] }}"}
