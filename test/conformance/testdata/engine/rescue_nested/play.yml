- name: Failures in nested blocks, in rescue and in always
  hosts: localhost
  gather_facts: false
  tasks:
    - block:
        - block:
            - fail: {msg: one}
          rescue:
            - set_fact: {trail: "{{ trail | default([]) + [ansible_failed_result.msg] }}"}
            - fail: {msg: two}
            - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
          always:
            - set_fact: {trail: "{{ trail | default([]) + ['inner always'] }}"}
        - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [ansible_failed_result.msg] }}"}
    - block:
        - block:
            - set_fact: {trail: "{{ trail | default([]) + ['body'] }}"}
          always:
            - fail: {msg: three}
            - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [ansible_failed_result.msg] }}"}
    - block:
        - block:
            - include_tasks: failing.yml
          always:
            - set_fact: {trail: "{{ trail | default([]) + ['always without rescue'] }}"}
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [[ansible_failed_task.name, ansible_failed_task.args]] }}"}
    - block:
        - fail: {msg: "item {{ item }}"}
          loop: [1, 2, 3]
          when: item > 1
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [[ansible_failed_result.msg, ansible_failed_result | sort, ansible_failed_result.results | map(attribute='msg', default='none') | list]] }}"}
    - block:
        - set_fact: {partial: "{{ 6 // item }}"}
          loop: [1, 0]
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [partial | default('not set')] }}"}
    - ignore_errors: true
      block:
        - fail: {msg: ignored}
        - fail: {msg: counted}
          ignore_errors: false
      rescue:
        - set_fact: {trail: "{{ trail | default([]) + [ansible_failed_result.msg] }}"}
    - when: gate is undefined
      block:
        - set_fact: {gate: true}
        - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
      always:
        - set_fact: {trail: "{{ trail | default([]) + ['unreachable'] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        want:
          - "one"
          - "inner always"
          - "two"
          - "body"
          - "three"
          - "always without rescue"
          - [Deep 2, {msg: deep}]
          - [One or more items failed, [changed, failed, msg, results, skipped], [none, item 2, item 3]]
          - "not set"
          - "counted"
