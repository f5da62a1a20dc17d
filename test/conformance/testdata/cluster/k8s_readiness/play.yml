- name: Each workload kind has its own rule for being ready
  hosts: localhost
  gather_facts: false
  vars:
    workload:
      selector: {matchLabels: {app: w}}
      template: {metadata: {labels: {app: w}}, spec: {containers: [{name: app, image: example.invalid/app}]}}
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: w}, spec: "{{ workload }}"}
          - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: w}, spec: "{{ workload }}"}
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: w}, spec: "{{ workload }}"}
          - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: w}, spec: "{{ workload }}"}
    - k8s: &ready
        api_version: apps/v1
        name: w
        namespace: "{{ ns }}"
        definition: [{kind: Deployment}, {kind: StatefulSet}, {kind: DaemonSet}, {kind: ReplicaSet}]
        wait: true
        wait_timeout: 0
        continue_on_error: true
      register: before
    - operator_sdk.util.k8s_status: {api_version: apps/v1, kind: "{{ item.key }}", name: w, namespace: "{{ ns }}", status: "{{ item.value }}"}
      with_dict:
        Deployment: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
        StatefulSet: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1, currentRevision: old, updateRevision: new}
        DaemonSet: {observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2}
    - k8s: *ready
      register: after
    - assert:
        that:
          - before.result.results | selectattr('error', 'defined') | map(attribute='error.result.kind') | list == ['Deployment', 'StatefulSet', 'DaemonSet']
          - after.result.results | selectattr('error', 'defined') | map(attribute='error.result.kind') | list == ['StatefulSet']
          - after.result.results[1].error.method == 'update' and after.result.results[0].duration == 0
