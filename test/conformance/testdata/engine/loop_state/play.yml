- name: What one pass of a loop sees of those before it
  hosts: localhost
  gather_facts: false
  vars: {newer: "{{ ansible_version.minor > 18 }}"}
  tasks:
    - debug: {msg: "{{ seen.msg | default('') }}{{ item }}"}
      loop: [a, b, c]
      register: seen
      when: seen.msg | default('') != 'ab'
    - set_fact: {trail: "{{ trail | default([]) + [[seen.results, seen.msg, seen.skipped, seen.changed]] }}"}
    - set_fact: {total: "{{ total + [item] }}"}
      loop: [1, 2]
      register: summed
    - set_fact: {trail: "{{ trail | default([]) + [[total, summed.results[1].ansible_facts]] }}"}
    - debug: {msg: x}
      loop: [1]
      when: false
      register: none_ran
    - debug: {msg: x}
      loop: []
      register: empty
    - set_fact: {trail: "{{ trail | default([]) + [[none_ran, empty]] }}"}
    - debug: {msg: x}
      loop: "{{ never_set }}"
      register: undefined
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [[undefined | sort, undefined is failed]] }}"}
    - debug: {msg: "{{ item.name }}"}
      loop: [{name: a}, {}, {name: c}]
      register: cut_short
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [cut_short | sort] }}"}
    - fail: {msg: x}
      loop: [true, true]
      ignore_errors: "{{ item }}"
    - set_fact: {trail: "{{ trail | default([]) + [item] }}"}
      with_items: {k: v}
    - set_fact: {trail: "{{ trail | default([]) + [item] }}"}
      with_nested: [[1], "{{ ['x', 'y'] }}"]
    - set_fact: {trail: "{{ trail | default([]) + [item] }}"}
      with_sequence: start=1 end=2 format=n%d
    - debug: {msg: x}
      loop: [1]
      loop_control: {label: "{{ never_set }}"}
      register: labelled
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [labelled is failed] }}"}
    - debug: {msg: x}
      changed_when: never_set
      register: unjudged
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [unjudged | sort] }}"}
    - debug: {msg: x}
      until: never_set
      retries: 1
      delay: 0
      register: unrepeated
      ignore_errors: true
    - set_fact: {trail: "{{ trail | default([]) + [unrepeated | sort] }}"}
    - debug: {msg: x}
      until: false
      retries: 0
      register: once
    - set_fact: {trail: "{{ trail | default([]) + [once] }}"}
    - assert: {that: trail == want, fail_msg: "got {{ trail }}"}
      vars:
        raised: "{{ ['changed', 'exception', 'failed', 'msg'] if newer else ['failed', 'msg'] }}"
        want:
          - [[{msg: a, failed: false, changed: false, item: a, ansible_loop_var: item}, {msg: ab, failed: false, changed: false, item: b, ansible_loop_var: item}, {changed: false, skipped: true, skip_reason: Conditional result was False, false_condition: seen.msg | default('') != 'ab', item: c, ansible_loop_var: item}], All items completed, false, false]
          - [[0], {total: [0, 1, 2]}]
          - [{results: [{changed: false, skipped: true, skip_reason: Conditional result was False, false_condition: false, item: 1, ansible_loop_var: item}], skipped: true, msg: All items skipped, changed: false}, {changed: false, skipped: true, skipped_reason: No items in the list, results: []}]
          - ["{{ raised }}", true]
          - "{{ ['changed', 'failed', 'msg', 'results', 'skipped'] if newer else raised }}"
          - "{{ {'k': 'v'} if newer else 'k' }}"
          - [1, x]
          - [1, y]
          - "n1"
          - "n2"
          - true
          - "{{ (raised + ['changed', 'changed_when_result']) | unique | sort }}"
          - "{{ raised }}"
          - {msg: x, failed: false, changed: false}
