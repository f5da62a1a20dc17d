- name: When a role counts as having run
  hosts: localhost
  gather_facts: false
  roles:
    - shy
    - opener
    - shy
    - shy
    - {role: shy, tags: other}
    - {role: shy, vars: {n: 1}}
    - {role: outer, when: false}
    - outer
  tasks:
    - include_role: {name: outer}
    - include_role: {name: outer}
    - import_role: {name: shy}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "shy"
          - "shy"
          - "shy"
          - "needed"
          - "outer"
          - "outer"
          - "outer"
          - "shy"
