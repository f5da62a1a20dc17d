- name: Reads that match nothing, and the lookup by definition
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}", definition: {metadata: {finalizers: [example.com/a, example.com/b]}, data: {only: x}}}
    - k8s_info: "{{ {'kind': 'ConfigMap', 'namespace': ns} | combine(item) }}"
      loop:
        - {name: a, namespace: ""}
        - {name: a, label_selectors: [no=match], hidden_fields: [data.only, "metadata.finalizers[0]", absent.path]}
        - {label_selectors: ["image=example.com/app:1"]}
        - {name: a/b}
        - {name: absent, wait: true, wait_timeout: 1, wait_sleep: 1}
        - {wait: true}
        - {api_version: ""}
      register: reads
    - set_fact: {r: "{{ reads.results | map(attribute='resources') }}"}
    - assert:
        that:
          - r | map('length') | list == [0, 1, 0, 0, 0, 1, 1]
          - "'data' not in r[1][0] and r[1][0].metadata.finalizers == ['example.com/b']"
          - "lookup('k8s', resource_definition={'kind': 'ConfigMap', 'metadata': {'name': 'a'}}, namespace=ns).data.only == 'x'"
          - lookup('k8s', cluster_info='api_groups')[0] == ''
