- name: k8s_exec returns a command's output and code
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  tasks:
    - import_tasks: pod.yml
    - k8s_exec: "{{ {'namespace': ns, 'pod': 'web'} | combine(item) }}"
      loop:
        - command: sh -c 'echo "$CONTAINER"; echo "$0"; echo oops >&2' "two words"
        - {command: sh -c 'echo $CONTAINER; exit 3', container: bare}
        - {command: "true", pod: absent}
        - {command: "true", container: absent}
        - {command: "'unclosed"}
        - command: printf 'a\r\nb\fc'
      register: steps
      ignore_errors: true
    - set_fact: {r: "{{ steps.results }}"}
    - assert:
        that:
          - r | map(attribute='failed') | list == [false, true, true, true, true, false]
          - r[0] is changed and r[0].rc == 0 and r[0].stdout_lines == ['main', 'two words'] and r[0].stderr_lines == ['oops']
          - r[1] is changed and r[1].rc == 3 and r[1].return_code == 3 and r[1].stdout | trim == 'bare'
          - r[2].msg is match('Failed to execute on pod absent')
          - r[5].stdout_lines == ['a', 'b', 'c']
