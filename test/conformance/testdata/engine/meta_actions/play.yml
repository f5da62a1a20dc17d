- name: end_play runs neither always nor handlers
  hosts: localhost
  gather_facts: false
  handlers:
    - name: note
      set_fact: {trail: "{{ trail | default([]) + ['handler'] }}"}
  tasks:
    - meta: noop
    - meta: reset_connection
    - meta: refresh_inventory
    - meta: clear_host_errors
    - meta: end_play
      when: false
    - set_fact: {trail: "{{ trail | default([]) + ['one'] }}"}
      changed_when: true
      notify: note
    - block:
        - include_tasks: ends.yml
      always:
        - set_fact: {trail: "{{ trail | default([]) + ['always'] }}"}
  post_tasks:
    - set_fact: {trail: "{{ trail | default([]) + ['post'] }}"}
- name: end_host
  hosts: localhost
  gather_facts: false
  tasks:
    - block:
        - fail:
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + ['two'] }}"}
    - ansible.builtin.meta: end_host
    - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
- name: end_batch
  hosts: localhost
  gather_facts: false
  tasks:
    - set_fact: {kept: 1, cacheable: true}
    - set_fact: {trail: "{{ trail | default([]) + [ansible_facts] }}"}
    - meta: clear_facts
    - set_fact: {trail: "{{ trail | default([]) + [[kept, ansible_facts]] }}"}
    - meta: end_batch
    - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
- name: Later plays still run
  hosts: localhost
  gather_facts: false
  tasks:
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "one"
          - "two"
          - {kept: 1}
          - [1, {}]
