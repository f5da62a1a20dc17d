- name: k8s_scale by selector, in check mode and on a Job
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
          - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a, labels: {app: w}}, spec: "{{ workload }}"}
          - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: b, labels: {app: w}}, spec: "{{ workload | combine({'replicas': 2}) }}"}
          - {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: x}]}}}}
    - k8s_scale: {api_version: apps/v1, kind: ReplicaSet, namespace: "{{ ns }}", name: a, replicas: 7}
      check_mode: true
      diff: true
      register: dry
    - k8s_scale: {api_version: apps/v1, kind: ReplicaSet, namespace: "{{ ns }}", label_selectors: [app=w], replicas: 2}
      register: both
    - k8s_scale: {definition: {apiVersion: batch/v1, kind: Job, metadata: {name: j}}, namespace: "{{ ns }}", replicas: 3}
      register: job
    - assert:
        that:
          - "dry is changed and dry.diff == {'before': {'spec': {'replicas': 1}}, 'after': {'spec': {'replicas': 7}}}"
          - both is changed and both.results | map(attribute='changed') | list == [true, false]
          - both.results | map(attribute='result.spec.replicas') | list == [2, 2] and both.results[1].duration == 0
          - job is changed and job.result.spec.parallelism == 3
