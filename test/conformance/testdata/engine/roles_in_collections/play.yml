- name: Roles by their full name, by collections, and by path
  hosts: localhost
  gather_facts: false
  collections: [acme.tools]
  roles:
    - acme.tools.outer
    - elsewhere/plain
  tasks:
    - include_role: {name: inner}
    - include_role: {name: acme.tools.inner, allow_duplicates: false}
    - import_role: {name: "{{ playbook_dir }}/elsewhere/plain"}
- import_playbook: acme.tools.more
- name: Check
  hosts: localhost
  gather_facts: false
  tasks:
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "acme.tools.inner"
          - [outer, acme.tools.outer, acme.tools]
          - "plain"
          - "acme.tools.inner"
          - "plain"
          - "playbook"
