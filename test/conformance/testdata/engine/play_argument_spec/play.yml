- name: Named after its spec
  hosts: localhost
  gather_facts: false
  validate_argspec: true
  vars: {size: 3}
  tasks:
    - debug:
- hosts: localhost
  gather_facts: false
  validate_argspec: other
  vars: {tier: medium}
  ignore_errors: true
  tasks:
    - debug:
- hosts: localhost
  gather_facts: false
  validate_argspec: false
  tasks:
    - debug:
