- name: Arguments that are empty, or spelt loosely
  hosts: localhost
  gather_facts: false
  vars: {template_path: mine, group: ""}
  tasks:
    - name: Make a namespace for this run
      kubernetes.core.k8s:
        api_version: "{{ group }}/v1"
        kind: Namespace
        name: "conf-{{ lookup('password', '/dev/null chars=ascii_lowercase,digits length=10') }}"
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: map.yml.j2, definition: "{{ item }}"}
      loop: [{}, [], "", {kind: ConfigMap}]
      register: beside
      ignore_errors: true
    - operator_sdk.util.k8s_status:
        kind: Namespace
        name: "{{ ns }}"
        conditions: [{type: Seen, status: "True", lastTransitionTime: 2020-01-02T03:04:05Z}]
      register: dated
    - assert:
        that:
          - beside.results | map(attribute='failed') | list == [false, false, false, true]
          - "beside.results[0].result.data == {'path': 'mine', 'managed': 'False'}"
          - "beside.results[3].msg == 'parameters are mutually exclusive: template|resource_definition'"
          - dated.result.status.conditions[0].lastTransitionTime == '2020-01-02T03:04:05Z'
