- name: osdk_metric keeps each kind of metric
  hosts: localhost
  gather_facts: false
  tasks:
    - osdk_metric: "{{ item | combine({'description': 'For a test.'}) }}"
      loop:
        - {name: test_counter, counter: {}}
        - {name: test_counter, counter: {increment: true}}
        - {name: test_counter, counter: {add: 2.5}}
        - {name: test_gauge, gauge: {set: 10}}
        - {name: test_gauge, gauge: {subtract: 4}}
        - {name: test_gauge, gauge: {increment: true}}
        - {name: test_reset, gauge: {set_to_current_time: true}}
        - {name: test_reset, gauge: {set: 0}}
        - {name: test_histogram, histogram: {observe: 2}}
        - {name: test_histogram, histogram: {observe: "3"}}
        - {name: test_summary, summary: {observe: 4}}
    - osdk_metric: "{{ item.0 | combine({'description': 'For a test.'}) }}"
      loop:
        - [{name: test_counter, counter: {add: -1}}, cannot decrease]
        - [{name: test_counter, gauge: {set: 1}}, which is a counter]
        - [{name: test_none}, exactly one]
        - [{name: "", counter: {}}, cannot register]
      register: refused
      failed_when: item.1 not in refused.msg
