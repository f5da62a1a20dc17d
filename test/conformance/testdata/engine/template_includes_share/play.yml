- name: What an included template sees of the one that includes it, and what it can change
  hosts: localhost
  gather_facts: false
  vars:
    source: [0]
    newer: "{{ ansible_version.minor >= 19 }}"
  tasks:
    - assert:
        that:
          - lookup('template', 'unnamed.j2') == '=--'
          - lookup('template', 'named.j2') == '=1122'
          - lookup('template', 'outer.j2') == '=111222'
          - lookup('template', 'recursive.j2') == '=12'
          - lookup('template', 'scoped.j2') == '=12'
    - assert:
        that:
          - lookup('template', 'literal.j2') == '=[]'
          - lookup('template', 'filtered.j2') == ('=[0, 1, 1]' if newer else '=[0]')
          - lookup('template', 'computed.j2') == ('=[0, 1]' if newer else '=[0]')
          - lookup('template', 'deep.j2') == ('=[0, 1]' if newer else '=[0]')
          - lookup('template', 'variable.j2') == ('=[0, 1]' if newer else '=[0]')
          - source == [0]
    - set_fact: {shown: "{{ lookup('template', 'show.j2', template_vars={'v': '{{ 1 }}'}) | length }}"}
    - assert: {that: shown | int == (8 if newer else 2)}
