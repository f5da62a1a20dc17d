- name: What roles see of one another
  hosts: localhost
  gather_facts: false
  pre_tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[d, v, late | default('none'), given | default('none'), param | default('none')]] }}"}
    - set_fact: {param: fact, given: fact}
  roles:
    - {role: first, param: first, vars: {given: first, v: use}}
    - second
  tasks:
    - set_fact: {trail: "{{ trail | default([]) + [[d, v, late, given, param, role_names, ansible_role_names | sort, ansible_dependent_role_names]] }}"}
    - import_role: {name: late}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [second-c, second, imported, none, none]
          - [base, base, first, first, param, none]
          - [first, use, first, fact, first, base, none]
          - [first, first, first, include, inner, inner, [first], [inner, first, tasks, precedence_roles]]
          - [second-c, second, fact, second]
          - [second-c, second, imported, fact, fact, [first, second, late, inner], [base, first, inner, late, second], [base]]
