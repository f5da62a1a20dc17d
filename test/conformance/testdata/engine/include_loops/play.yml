- name: Includes in loops decide every item first
  hosts: localhost
  gather_facts: false
  tasks:
    - include_tasks: body.yml
      loop: [a, b, a]
      loop_control: {index_var: i, extended: true}
      when: stop is undefined
      register: outcome
    - set_fact: {trail: "{{ trail | default([]) + [[outcome | sort, outcome.results[0] | sort, outcome.results[0].include]] }}"}
    - include_tasks: nothing.yml
      register: single
    - set_fact: {trail: "{{ trail | default([]) + [single] }}"}
    - include_tasks: "{{ item }}"
      with_first_found: ["{{ never_set }}.yml", absent.yml, sub/first.yml]
    - when: open | default(true)
      block:
        - include_tasks: closes.yml
    - include_tasks: nothing.yml
      loop: [1, 2]
      when: false
    - block:
        - include_tasks: failing.yml
          ignore_errors: true
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + ['ignore_errors stays with the include'] }}"}
    - include_tasks: recursive.yml
    - include_role: {name: "{{ item.name }}", tasks_from: "{{ item.entry | default(omit) }}"}
      loop: [{name: tool}, {name: tool, entry: sub/other}]
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - [a, 0, false, item, true]
          - [b, 1, false, item, true]
          - [a, 2, true, item, true]
          - [[changed, msg, results, skipped], [ansible_index_var, ansible_loop, ansible_loop_var, i, include, include_args, item], body.yml]
          - {include: nothing.yml, include_args: {}, changed: false}
          - "sub/second near"
          - "sub/second near"
          - "ignore_errors stays with the include"
          - "1"
          - "2"
          - "3"
          - "main"
          - "tasks/twin"
          - "tasks/sub/twin"
