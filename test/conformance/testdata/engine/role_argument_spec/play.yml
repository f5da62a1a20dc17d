- name: A role's arguments are checked before its tasks
  hosts: localhost
  gather_facts: false
  roles:
    - {role: strict, size: "3"}
  tasks:
    - include_role: {name: strict, tasks_from: other}
    - include_role: {name: strict, rolespec_validate: false}
      vars: {size: many}
    - include_tasks: attempt.yml
      loop:
        - {size: many, mode: fast}
        - {size: 1, mode: odd}
        - {size: 1, mode: fast}
    - block:
        - include_role: {name: strict}
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [[ansible_failed_task.name, ansible_failed_result.argument_errors | length]] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - ['3', no default]
          - "other"
          - [many, no default]
          - "refused"
          - "refused"
          - ['1', fast]
          - [Validating arguments against arg spec 'main' - Needs a size, 1]
