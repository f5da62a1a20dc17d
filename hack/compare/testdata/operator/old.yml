# ansible-core 2.16 removed include.
- hosts: localhost
  tasks:
    - include: roles/backup/tasks/main.yml
