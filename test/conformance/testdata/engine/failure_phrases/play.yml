- hosts: localhost
  gather_facts: false
  ignore_errors: true
  tasks:
    - {debug: {msg: "{{ nope }}"}, register: argument}
    - {debug: , when: nope, register: condition}
    - {debug: , until: nope, retries: 1, delay: 0, register: waiting}
    - {debug: , loop: "{{ 3 }}", register: looping}
    - {debug: , check_mode: "{{ 'maybe' }}", register: flag}
    - {ping: {nope: 1}, register: unknown}
    - {set_fact: {a: 1}, async: 5, register: background}
    - {copy: {content: x, dest: /nowhere/x}, async: 5, register: copying}
    - {set_fact: {s: "{{ item | from_yaml }}"}, loop: ["a: [", "4"], register: yaml}
    - {set_fact: {s: "{{ 'a' | regex_replace(item, '') }}"}, loop: ["(", "4"], register: regex}
    - {set_fact: {s: "{{ item + 1 }}"}, loop: [x, 4], register: typed}
    - assert:
        that:
          - "'Unsupported parameters for (ping) module: nope' in unknown.msg"
          - "'This action (set_fact) does not support async' in background.msg"
          - "'This action (copy) does not support async' in copying.msg"
          - yaml.results[1] is success and regex.results[1] is success
      ignore_errors: false
    - when: ansible_version.minor < 19
      assert:
        that:
          - "'The task includes an option with an undefined variable' in argument.msg"
          - "\"The conditional check 'nope' failed\" in condition.msg"
          - "\"The conditional check 'nope' failed\" in waiting.msg"
          - "\"Invalid data passed to 'loop', it requires a list\" in looping.msg"
          - "\"the field 'check_mode' has an invalid value\" in flag.msg"
          - typed.results is undefined
      ignore_errors: false
    - when: ansible_version.minor > 18
      assert:
        that:
          - "\"'nope' is undefined\" in argument.msg"
          - "'Error while evaluating conditional' in condition.msg"
          - "'Error while evaluating conditional' in waiting.msg"
          - looping is failed and flag is failed and typed.results[1] is success
      ignore_errors: false
