- hosts: localhost
  gather_facts: false
  tasks:
    - name: A refusal has the fields of kubernetes.core 2
      k8s: {kind: ConfigMap, name: Not_A_Name, namespace: "{{ ns }}"}
      register: refused
      ignore_errors: true
    - assert: {that: [refused.error == 422, refused.status == 422, "refused.reason == 'Unprocessable Entity'"]}

    - k8s: {kind: ConfigMap, name: one, namespace: "{{ ns }}", definition: {data: {a: b}}}
    - k8s_info: {kind: ConfigMap, name: one, namespace: "{{ ns }}", metadata_only: true}
      register: found
    - assert: {that: ["found.resources[0].metadata.name == 'one'", "found.resources[0] | sort == ['apiVersion', 'kind', 'metadata']"]}

    - name: A list where a string is wanted, in a server-side apply
      k8s: {kind: ConfigMap, name: one, namespace: "{{ ns }}", definition: {data: {a: [b]}}, apply: true, server_side_apply: {field_manager: me}}
      register: listed
      ignore_errors: true
    - assert: {that: "'data.a is a dict or a list' in listed.msg"}

    - name: A PodDisruptionBudget stops a drain
      k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Node, metadata: {name: "{{ ns }}"}}
          - {kind: ServiceAccount, metadata: {name: default}}
          - {kind: Pod, metadata: {name: one, labels: {app: a}}, spec: {nodeName: "{{ ns }}", containers: [{name: a, image: a}]}}
          - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}
    - k8s_status: {api_version: v1, kind: Pod, name: one, namespace: "{{ ns }}", status: {phase: Running}}
    - k8s_status: {api_version: policy/v1, kind: PodDisruptionBudget, name: one, namespace: "{{ ns }}", status: {observedGeneration: 1, desiredHealthy: 1}}
    - k8s_drain: {name: "{{ ns }}", delete_options: {force: true}}
      check_mode: true
      register: checked
    - k8s_drain: {name: "{{ ns }}", delete_options: {force: true}}
      register: drained
      ignore_errors: true
    - assert:
        that:
          - checked.result is search('Would have deleted 1 Pod')
          - drained.msg is match('Failed to delete pod ' ~ ns ~ '/one due to. Cannot evict pod as it would violate')
