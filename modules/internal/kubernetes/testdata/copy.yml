- name: k8s_cp copies text, files and folders both ways
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  vars:
    target: {namespace: "{{ ns }}", pod: web, container: main}
    # Ansible never ends a copy from the stand-in's container that has no find.
    without_find: "{{ 'main' if real_ansible else 'bare' }}"
  tasks:
    - import_tasks: pod.yml
    - k8s_cp: "{{ target | combine(item) }}"
      loop:
        - {content: some text, remote_path: "{{ remote }}/text"}
        - {state: to_pod, local_path: tree, remote_path: "{{ remote }}", no_preserve: true}
        - {state: to_pod, local_path: tree/one.txt, remote_path: relative.txt}
        - {state: from_pod, remote_path: "{{ remote }}/text", local_path: "{{ here }}/text"}
        - {state: from_pod, remote_path: "{{ remote }}/tree", local_path: "{{ here }}"}
        - {state: from_pod, remote_path: "{{ remote }}/tree", local_path: "{{ here }}/new", container: "{{ without_find }}"}
        - {state: to_pod, local_path: tree/, remote_path: "{{ remote }}"}
        - {state: from_pod, remote_path: "{{ remote }}/tree/", local_path: "{{ here }}"}
      register: copies
    - k8s_cp: "{{ target | combine({'content': 'x', 'remote_path': remote ~ '/dry'}) }}"
      check_mode: true
      register: dry
    - k8s_cp: "{{ target | combine(item) }}"
      loop:
        - {content: x, remote_path: "{{ remote }}"}
        - {content: x, remote_path: x, container: null}
        - {content: x, remote_path: x, container: late}
        - {local_path: absent, remote_path: x}
        - {state: from_pod, remote_path: "{{ remote }}/dry", local_path: "{{ here }}/dry"}
      register: refused
      ignore_errors: true
    - assert:
        that:
          - copies.results | map(attribute='changed') | list == [true] * 8 and dry is changed
          - lookup('file', remote ~ '/relative.txt') == 'one' and lookup('file', here ~ '/text') == 'some text'
          - query('file', here ~ '/tree/one.txt', here ~ '/tree/sub/.two words') == ['one', 'two']
          - query('file', here ~ '/new/one.txt', here ~ '/new/sub/.two words') == ['one', 'two']
          - query('file', remote ~ '/one.txt', here ~ '/sub/.two words') == ['one', 'two']
          - refused.results[0].msg is search('should not be an existing directory')
          - refused.results[1].msg is search('more than 1 container')
          - refused.results[2].msg is search('late is not started')
          - refused.results[3].msg is search('does not exist in local filesystem')
          - refused.results[4].msg is search('does not exist in remote pod filesystem')
