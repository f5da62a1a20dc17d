- hosts: localhost
  gather_facts: false
  tasks:
    - greet: who=world times=2
