- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that: lookup('csvfile', item.0, file='t.csv', delimiter=',', col=item.1) == item.2
        quiet: true
      loop:
        - [first, 1, halfway]
        - [two "q", 1, a"b"c]
        - [lines, 2, ""]
        - [spaced, 1, ' "x']
        - [empty, 1, ""]
        - [empty, -1, '"']
        - [last, 1, open]
