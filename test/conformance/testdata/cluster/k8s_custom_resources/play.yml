- name: A custom resource is merged, applied and given conditions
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
        definition:
          - spec: {parts: [{name: a}], keep: 1}
          - spec: {parts: [{name: b}]}
          - spec: {parts: [{name: b}]}
      register: merged
    - k8s:
        api_version: "{{ ns }}.example.com/v1"
        kind: Widget
        name: w
        namespace: "{{ ns }}"
        apply: true
        definition:
          - spec: {parts: [{name: c}], deep: {x: 1.5, y: null}, ports: {9: a, 10: b}}
          - spec: {parts: [{name: c}], deep: {x: 1.5, y: null}, ports: {9: a, 10: b}}
          - spec: {parts: [], deep: {}}
      register: applied
    - k8s: {api_version: "{{ ns }}.example.com/v1", kind: Widget, name: w, namespace: "{{ ns }}", merge_type: strategic-merge, definition: {spec: {keep: 2}}}
      register: strategic
      ignore_errors: true
    - operator_sdk.util.k8s_status:
        api_version: "{{ ns }}.example.com/v1"
        kind: Widget
        name: w
        namespace: "{{ ns }}"
        conditions: "{{ item }}"
      loop:
        - [{type: A, status: true, reason: Done, lastTransitionTime: "2026-01-01T00:00:00Z"}, {type: B, status: Unknown, message: m}]
        - [{type: A, status: "True", lastTransitionTime: "2026-02-02T00:00:00Z"}]
        - [{type: C, status: "True"}, {type: A, status: "False"}]
        - [{type: A, status: "True", reason: two words}]
        - [{type: A, status: "True", lastHeartbeatTime: yesterday}]
      register: conditions
      ignore_errors: true
    - k8s: {state: absent, api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: "widgets.{{ ns }}.example.com"}
    - set_fact: {m: "{{ merged.result.results }}", a: "{{ applied.result.results }}", c: "{{ conditions.results }}"}
    - assert:
        that:
          - (m + a) | map(attribute='changed') | list == [true, true, false, true, false, true]
          - "m[2].result.spec == {'keep': 1, 'parts': [{'name': 'b'}]}"
          - >-
            '"deep":{"x":1.5,"y":null},"parts":[{"name":"c"}],"ports":{"10":"b","9":"a"}'
            in a[0].result.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']
          - "a[2].result.spec == {'keep': 1, 'parts': [], 'deep': {}}"
          - strategic is failed and strategic.reason == 'Unsupported Media Type'
          - c | map(attribute='changed') | list == [true, false, true, false, false]
          - "c[1].result.status.conditions[0] == {'type': 'A', 'status': 'True', 'reason': 'Done', 'lastTransitionTime': '2026-01-01T00:00:00Z'}"
          - "c[2].result.status.conditions == [{'type': 'A', 'status': 'False'}, {'type': 'B', 'status': 'Unknown', 'message': 'm'}, {'type': 'C', 'status': 'True'}]"
          - c[3].msg is match('The specified conditions failed to validate') and 'CamelCase' in c[3].error
          - "'RFC3339' in c[4].error"
