- name: failed_when outranks retries that ran out
  hosts: localhost
  gather_facts: false
  tasks:
    - {set_fact: {kept: true}, until: false, retries: 1, delay: 0, failed_when: false, register: alone}
    - {debug: {msg: a}, until: item == 1, retries: 1, delay: 0, failed_when: false, loop: [1, 2], register: looped}
    - {debug: {msg: a}, until: false, retries: 1, delay: 0, failed_when: item == 2, loop: [1, 2], register: mixed, ignore_errors: true}
    - {debug: {msg: a}, until: false, retries: 1, delay: 0, changed_when: false, ignore_errors: true}
    - block:
        - {debug: {msg: a}, until: false, retries: 1, delay: 0, failed_when: false, changed_when: true, notify: told}
      rescue:
        - fail:
    - meta: flush_handlers
    - assert:
        that:
          - alone is failed and alone.failed_when_result is false and alone.attempts == 1 and kept and handled
          - looped is failed and looped.results | map(attribute='failed') | list == [false, true]
          - looped.msg == 'One or more items failed' and mixed is failed
  handlers:
    - {name: told, set_fact: {handled: true}}
