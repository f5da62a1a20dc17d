- block:
    - include_role: {name: typed}
    - set_fact: {said: passed}
  rescue:
    - set_fact: {said: "{{ ansible_failed_result.msg }}"}
- assert: {that: gives in said}
