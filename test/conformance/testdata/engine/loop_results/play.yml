- name: What a loop's items and the whole keep
  hosts: localhost
  gather_facts: false
  tasks:
    - {find: {paths: "{{ item }}"}, loop: [/nonexistent/a, /nonexistent/b], register: found}
    - {stat: {dest: "{{ item }}", get_mime: "no"}, loop: [/nonexistent/a], register: looped}
    - {stat: {path: /nonexistent/a}, register: alone}
    - {set_fact: {a: 1}, loop: [1], register: action}
    - assert:
        that:
          - found.warnings | length == 2 and found.results | selectattr('warnings', 'defined') | list == []
          - called.path == '/nonexistent/a' and called.get_mime is false and called.checksum_algorithm == 'sha1'
          - found.results[0].invocation.module_args.age is none
          - alone.invocation is undefined and action.results[0].invocation is undefined
      vars: {called: "{{ looped.results[0].invocation.module_args }}"}
