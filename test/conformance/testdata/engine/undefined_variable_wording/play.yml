- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: "{{ nowhere }}"}
      register: tried
      ignore_errors: true
    - assert: {that: "('undefined variable' if ansible_version.minor < 19 else 'is undefined') in tried.msg"}
