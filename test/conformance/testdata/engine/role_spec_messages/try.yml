- block:
    - include_role: {name: spec, tasks_from: "{{ entry | default('main') }}"}
    - fail:
  rescue:
    - assert:
        that:
          - ansible_failed_result.argument_errors | length == says | length
          - says[item] in ansible_failed_result.argument_errors[item]
          - says[item] in ansible_failed_result.msg
      loop: "{{ range(says | length) | list }}"
