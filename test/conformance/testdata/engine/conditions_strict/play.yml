- name: Under 2.20 a condition is a boolean, and is not templated first
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}", n: 3, name: n, check: n == 3}
  tasks:
    - ignore_errors: true
      block:
        - {debug: {msg: x}, when: "{{ n }} == 3", register: tagged}
        - {debug: {msg: x}, when: "{{ name }} == {{ n }}", register: assembled}
        - {debug: {msg: x}, when: "{{ n }}", register: number}
        - {debug: {msg: x}, when: name | regex_search('n'), register: found}
        - {debug: {msg: x}, changed_when: n, register: changes}
        - {debug: {msg: x}, failed_when: n - 3, register: fails}
        - {debug: {msg: x}, until: n, retries: 1, delay: 0, register: repeats}
        - {debug: {msg: x}, when: "'{{ n }}' == '3'", register: quoted}
        - {debug: {msg: x}, when: true if n else false, register: inline}
        - {debug: {msg: x}, when: "{{ n == 3 }}", register: whole}
        - {debug: {msg: x}, when: "{{ check }}", register: indirect}
        - {debug: {msg: x}, when: nope, register: undefined}
    - assert:
        that:
          - "[tagged, assembled, number, found, changes, fails, repeats] | select('failed') | length == (7 if newer else 0)"
          - (quoted is skipped) == newer and inline.failed != newer
          - whole.msg == 'x' and indirect.msg == 'x'
          - undefined.msg is search('error while evaluating conditional', ignorecase=true)
          - not newer or 'Conditionals must have a boolean result' in found.msg
          - newer or "The conditional check 'nope' failed" in undefined.msg
