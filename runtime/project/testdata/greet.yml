- hosts: localhost
  gather_facts: false
  tasks:
    - debug:
        msg: Hello, {{ who }}
    - fail:
      when: who == 'nobody'
