all:
  vars: {a: all, b: all, c: all, d: all}
  children:
    empty:
    zebra:
      vars: {a: zebra, b: zebra}
      hosts:
        localhost: {ansible_connection: local, d: host}
    apple:
      vars: {a: apple, c: apple}
      hosts: {localhost: }
    eager:
      vars: {b: eager, ansible_group_priority: 10}
      hosts: {localhost: }
