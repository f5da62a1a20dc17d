# A template that gives nothing is no change, not a failure.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {template: optional.j2}
      register: r
    - assert: {that: [r is not changed]}
