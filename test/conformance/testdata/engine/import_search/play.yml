- name: An import looks beside a file that the role included, but not beside the role's entry
  hosts: localhost
  gather_facts: false
  tasks:
    - include_role: {name: deep, tasks_from: sub/entry}
    - assert: {that: found == 'role'}
    - include_role: {name: deep, tasks_from: other/entry}
    - assert: {that: found == 'role'}
    - include_role: {name: deep}
    - assert: {that: found == 'sub'}
    - name: The role's folder comes before that of a file further out
      include_role: {name: deep, tasks_from: nested}
    - assert: {that: found == 'role'}
