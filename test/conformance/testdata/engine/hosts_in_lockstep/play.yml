- hosts: all
  gather_facts: false
  vars_files: ["vars/{{ group_names[0] }}.yml"]
  vars: {trail: []}
  roles:
    - {role: mark, when: n > 1}
    - {role: mark, when: n > 1}
  handlers:
    - {name: each, set_fact: {trail: "{{ trail + ['each'] }}"}}
  tasks:
    - assert: {that: ["ansible_play_hosts == ['b', 'a', 'c']", "tier == group_names[0]"]}
    - set_fact: {double: "{{ n * 2 }}"}
    - name: Every host has finished a task before any starts the next
      assert: {that: "groups.all | map('extract', hostvars, 'double') | map('int') | list == [4, 2, 6]"}
    - {set_fact: {leader: "{{ inventory_hostname }}"}, run_once: true, register: once}
    - {debug: , run_once: true, when: n == 1, register: passed_over}
    - assert: {that: ["leader == 'b'", once is success, passed_over is skipped]}
    - {debug: , changed_when: n > 1, notify: each}
    - {meta: flush_handlers, when: n == 2}
    - include_tasks: step.yml
      loop: "{{ ['one', 'two'] if n > 1 else ['two', 'two', 'one'] }}"
    - block:
        - {fail: , when: n == 1}
        - set_fact: {trail: "{{ trail + ['body'] }}"}
      rescue:
        - set_fact: {trail: "{{ trail + ['rescue'] }}", saw: "{{ hostvars.c.trail[-1] }}"}
      always:
        - set_fact: {trail: "{{ trail + ['always'] }}"}
    - {set_fact: {given: "{{ n }}"}, delegate_to: localhost, delegate_facts: true, when: n == 3}
    - {set_fact: {kept: "{{ n }}"}, delegate_to: c}
    - assert:
        that: [hostvars.localhost.given | int == 3, given is undefined, kept | int == n, ansible_delegated_vars.c.n == 3]
      delegate_to: c
    - {meta: end_host, when: n == 2}
    - set_fact: {left: "{{ ansible_play_hosts }}"}
- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - hostvars.b.trail == ['role', 'each', 'one', 'two', 'body', 'always']
          - hostvars.a.trail == ['one', 'two', 'two', 'rescue', 'always']
          - hostvars.c.trail == ['role', 'one', 'two', 'body', 'always', 'each']
          - hostvars.a.saw == 'body'
          - hostvars.b.left is undefined and hostvars.c.left == ['a', 'c']
