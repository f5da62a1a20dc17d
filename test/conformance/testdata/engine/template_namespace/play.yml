- name: What one template changes in a namespace, another sees
  hosts: localhost
  gather_facts: false
  vars: {source: [0]}
  tasks:
    - set_fact:
        handed: "{% set ns = namespace(l=source | list) %}{{ lookup('template', 'add.j2', template_vars={'ns': ns}) }}={{ ns.l }}"
        refilled: >-
          {% set ns = namespace(l=[-2]) %}{{ lookup('template', 'refill.j2', template_vars={'ns': ns}) -}}
          {% set _ = ns.l.append(1) %}={{ ns.l }}
    - assert:
        that:
          - lookup('template', 'filtered.j2') == '=[1, 1]'
          - lookup('template', 'variable.j2') == '=[0, 1]'
          - lookup('template', 'aliased.j2') == '=[0, 1]'
          - lookup('template', 'cycled.j2') == '=[0, 1]'
          - lookup('template', 'child.j2') == '=[0, 1]'
          - handed == '=[0, 1]'
          - refilled == '=[2, 1]'
          - source == [0]
