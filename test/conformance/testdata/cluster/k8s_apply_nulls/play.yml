- name: A null that a custom resource was created with goes on the second apply
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - name: Define a custom resource in a group of this run's own
      k8s:
        wait: true
        wait_sleep: 1
        wait_condition: {type: Established}
        definition:
          apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: "widgets.{{ ns }}.example.com"}
          spec:
            group: "{{ ns }}.example.com"
            scope: Namespaced
            names: {kind: Widget, plural: widgets, singular: widget}
            versions:
              - name: v1
                served: true
                storage: true
                subresources: {status: {}}
                schema:
                  openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - k8s:
        api_version: "{{ ns }}.example.com/v1"
        kind: Widget
        name: w
        namespace: "{{ ns }}"
        apply: true
        definition:
          spec: {limits: null, requests: {cpu: 1, memory: null}, parts: [{name: a, size: null}]}
      loop: [1, 2, 3]
      register: applied
    - assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, true, false]
          - "specs[0] == {'limits': none, 'requests': {'cpu': 1, 'memory': none}, 'parts': [{'name': 'a', 'size': none}]}"
          - "specs[1] == specs[2] == {'requests': {'cpu': 1}, 'parts': [{'name': 'a'}]}"
      vars:
        specs: "{{ applied.results | map(attribute='result.spec') }}"
