- name: Handlers of roles, includes and imports
  hosts: localhost
  gather_facts: false
  vars: {service: web}
  roles: [one]
  handlers:
    - name: same
      set_fact: {trail: "{{ trail | default([]) + ['play same'] }}"}
    - name: restart {{ service }}
      set_fact: {trail: "{{ trail | default([]) + ['templated'] }}"}
    - name: early
      set_fact: {trail: "{{ trail | default([]) + ['early'] }}"}
    - name: included
      include_tasks: extra_handlers.yml
    - import_tasks: imported.yml
    - name: backwards
      debug: {msg: x}
      changed_when: true
      notify: early
    - name: guarded
      set_fact: {trail: "{{ trail | default([]) + ['guarded'] }}"}
      when: false
    - block:
        - name: in block
          set_fact: {trail: "{{ trail | default([]) + ['in block ' ~ item] }}"}
          loop: [1, 2]
  tasks:
    - debug: {msg: x}
      changed_when: true
      notify: [same, "restart {{ service }}", included, imported, backwards, guarded, in block, topic]
    - include_role: {name: two}
    - meta: flush_handlers
      when: false
    - set_fact: {trail: "{{ trail | default([]) + ['flush'] }}"}
    - meta: flush_handlers
    - set_fact: {trail: "{{ trail | default([]) + ['again'] }}"}
    - meta: flush_handlers
    - notify: "one : same"
      block:
        - debug: {msg: x}
          changed_when: true
    - fail: {msg: x}
      changed_when: true
      ignore_errors: true
      notify: early
    - debug: {msg: x}
      changed_when: item == 'early'
      loop: [early, same]
      notify: "{{ item }}"
  post_tasks:
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "flush"
          - "one listens as one"
          - "play same"
          - "templated"
          - "included 1"
          - "included 2"
          - "imported"
          - "in block 1"
          - "in block 2"
          - "two default"
          - "again"
          - "early"
          - "one same"
          - "play same"
          - "early"
