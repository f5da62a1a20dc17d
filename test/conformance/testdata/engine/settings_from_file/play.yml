- name: Settings from ansible.cfg
  hosts: localhost
  vars: {conf: {play: 0}}
  vars_prompt:
    - {name: asked, default: quiet}
  roles: [tool]
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[hidden is defined, ansible_facts, asked]] }}"}
      changed_when: true
      notify: nobody
    - include_vars: one.yml
    - include_vars: two.yml
    - set_fact: {conf: {old: 1}}
    - set_fact: {conf: {new: 1}}
    - vars: {conf: {block: 1}}
      block:
        - set_fact: {trail: "{{ trail | default([]) + [conf | list] }}"}
          vars: {conf: {task: 1}}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - 1
          - [false, {}, quiet]
          - [play, task, one, two, new]
