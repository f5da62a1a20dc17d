- name: Braces in a registered message stay text
  hosts: localhost
  gather_facts: false
  tasks:
    - {debug: {msg: "{{ '{{ 1 + 1 }}' }}"}, register: said}
    - {assert: {that: true, success_msg: "{{ '{{ 1 + 1 }}' }}"}, register: held}
    - {fail: {msg: "{{ '{{ 1 + 1 }}' }}"}, register: refused, ignore_errors: true}
    - assert:
        that: "[said.msg, held.msg, refused.msg] | map('length') | list == [11, 11, 11]"
