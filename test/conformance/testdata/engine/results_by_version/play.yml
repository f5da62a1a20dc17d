- name: What tasks take and return under each version
  hosts: localhost
  gather_facts: false
  vars:
    newer: "{{ ansible_version.minor > 18 }}"
    n: 3
    part: {a: 1, b: "{{ nope }}"}
  tasks:
    - set_fact: {braces: "{{ '{{' }} n }}"}
    - {debug: {msg: "{{ item }}"}, loop: [a, "{{ omit }}"], register: gaps}
    - {debug: {var: part}, register: shown}
    - {command: "false", failed_when: false, register: suppressed}
    - {debug: {msg: "{{ item.k }}"}, loop: [{}, {k: 1}], register: uneven, ignore_errors: true}
    - {debug: {msg: "{{ part.a }}"}, register: sibling, ignore_errors: true}
    - set_fact: {copy: "{{ braces }}"}
    - assert:
        that:
          - gaps.results | length == (1 if newer else 2)
          - (shown.part.b is match("<< error 1 - .*'nope' is undefined") if newer else shown.part is string)
          - ('failed_when_suppressed_exception' in suppressed) == newer
          - uneven is failed and (uneven.results[1].msg == 1 if newer else 'results' not in uneven)
          - (sibling.msg == 1 if newer else sibling is failed)
          - (copy | string | length) == (7 if newer else 1)
          - lookup('template', 'lone.j2') == (3 if newer else '3\n')
          - "[lookup('template', 'silent.j2')] == [none] or not newer"
          - lookup('template', 'blocks.j2', trim_blocks=false) == ('\na' if newer else 'a')
