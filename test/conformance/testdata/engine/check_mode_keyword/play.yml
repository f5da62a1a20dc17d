- name: check_mode and module_defaults are inherited
  hosts: localhost
  gather_facts: false
  check_mode: true
  module_defaults:
    shell: {chdir: /}
    fail: {msg: "{{ 'default' }}"}
  tasks:
    - copy: {content: x, dest: "{{ playbook_dir }}/never.txt"}
      register: copied
    - tempfile:
      register: unsupported
    - shell: pwd
      check_mode: false
      register: forced
    - shell: pwd
      check_mode: "{{ omit }}"
      register: omitted
    - module_defaults: {fail: {}}
      block:
        - fail:
          register: reset
          ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [[copied is changed, 'never.txt' is exists, unsupported, forced.stdout, omitted is skipped, ansible_check_mode, reset.msg]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [true, false, {skipped: true, msg: remote module (tempfile) does not support check mode, failed: false, changed: false}, /, true, false, Failed as requested from task]
