- hosts: localhost
  gather_facts: false
  vars: {sizes: {small: 1}}
  tasks:
    - debug: {msg: "{{ item }}"}
      with_list: "{{ sizes }}"
      register: listed
      ignore_errors: true
    - debug: {msg: "{{ item }}"}
      with_indexed_items: "{{ sizes }}"
      register: indexed
      ignore_errors: true
    - assert: {that: "[listed is failed, indexed is failed] == [ansible_version.minor < 19] * 2"}
