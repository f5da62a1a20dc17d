- name: An empty group is skipped
  hosts: empty
  tasks:
    - fail:
- name: Groups from a YAML inventory
  hosts: all
  gather_facts: false
  vars: {c: play}
  roles: [tool]
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[a, b, c, d, e, group_names, groups]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [zebra, eager, play, host, default, [apple, eager, zebra], {all: [localhost], ungrouped: [], empty: [], zebra: [localhost], apple: [localhost], eager: [localhost]}]
