- hosts: localhost
  gather_facts: false
  pre_tasks:
    -
  roles: [sparse]
  tasks:
    -
    - include_tasks: roles/sparse/tasks/main.yml
    - assert: {that: visits == 'xx'}
    -
  handlers:
    -
