- name: From a collection
  hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + ['playbook'] }}"}
