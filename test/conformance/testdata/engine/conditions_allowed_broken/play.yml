- hosts: localhost
  gather_facts: false
  vars: {filled: [1], blank: ""}
  tasks:
    - {debug: {msg: x}, when: filled}
    - {debug: {msg: x}, when: blank}
    - assert: {that: [filled, filled | length]}
