- name: The implicit localhost has group_vars and host_vars
  hosts: 127.0.0.1
  gather_facts: false
  tasks:
    - debug: {var: a}
- name: Under its usual name
  hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[a, c | default('none'), groups, group_names, hostvars | list, ansible_connection, inventory_file is defined]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [all, none, {all: [], ungrouped: []}, [], [], local, false]
