- hosts: all
  gather_facts: false
  serial: [1, "70%"]
  order: reverse_sorted
  tasks:
    - set_fact: {batch: "{{ ansible_play_batch }}", before: "{{ hostvars.c.batch | default('none') }}"}
- hosts: all
  gather_facts: false
  serial: 1
  tasks:
    - {meta: end_batch, when: n == 2}
    - set_fact: {reached: true}
    - {meta: end_play, when: n == 1}
- hosts: all
  gather_facts: false
  force_handlers: true
  handlers: [{name: tidy, set_fact: {tidied: true}}]
  tasks:
    - {debug: , changed_when: true, notify: tidy}
    - {fail: , when: n == 1}
    - set_fact: {left: "{{ ansible_play_hosts }}", everyone: "{{ ansible_play_hosts_all }}"}
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {later: true}
    - meta: clear_host_errors
- hosts: web[-1]:db:!nobody
  gather_facts: false
  tasks:
    - assert: {that: "ansible_play_hosts == ['a', 'c']"}
- hosts: nobody:&web
  tasks: [fail: ]
- hosts: localhost
  gather_facts: false
  tasks:
    - assert:
        that:
          - hostvars.c.batch == ['c'] and hostvars.a.batch == ['b', 'a'] and hostvars.a.before == ['c']
          - hostvars.a.reached and hostvars.b.reached is undefined and hostvars.c.reached is undefined
          - hostvars.a.tidied and hostvars.a.left is undefined and hostvars.a.later is undefined
          - hostvars.b.left == ['b', 'c'] and hostvars.b.everyone == ['b', 'a', 'c']
