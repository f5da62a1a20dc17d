- name: Variables of includes beat facts, and those of imports do not
  hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {a: fact}
    - include_vars: more.yml
    - include_tasks: show.yml
      vars: {a: include, b: include, c: include}
    - import_tasks: show.yml
      vars: {a: import, b: import, c: import}
    - include_tasks: {file: show.yml, apply: {vars: {a: apply, b: apply, c: apply}}}
    - include_tasks: show.yml
      vars: {a: own, c: own}
      when: a == 'own'
    - include_role: {name: shower}
      vars: {a: include_role, b: include_role, c: include_role}
    - import_role: {name: shower}
      vars: {a: import_role, b: import_role, c: import_role}
    - set_fact: {trail: "{{ trail | default([]) + [[e, item]] }}"}
      loop: [looped]
    - set_fact: {e: fact}
    - include_tasks: item.yml
      loop: [looped]
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [include, include, include]
          - [include, include, include]
          - [fact, file, import]
          - [fact, file, task]
          - [fact, file, apply]
          - [fact, file, task]
          - [own, file, own]
          - [own, file, own]
          - [include_role, include_role, include_role]
          - [include_role, include_role, include_role]
          - [fact, file, import_role]
          - [fact, file, task]
          - [extra, looped]
          - [extra, extra]
