- name: k8s_rollback, on the history that the controllers would leave
  hosts: localhost
  gather_facts: false
  vars:
    ns: "{{ made.result.metadata.name }}"
  tasks:
    - k8s: {definition: {apiVersion: v1, kind: Namespace, metadata: {generateName: conf-}}}
      register: made
    - k8s:
        namespace: "{{ ns }}"
        api_version: apps/v1
        definition: |
          {% for kind, name, app, n in [('Deployment', 'web', 'web', 3), ('ReplicaSet', 'web-1', 'web', 1), ('ReplicaSet', 'web-2', 'web', 2),
            ('ReplicaSet', 'web-3', 'web', 3), ('Deployment', 'new', 'new', 1), ('DaemonSet', 'agent', 'agent', 1), ('DaemonSet', 'agent', 'agent', 2)] %}
          ---
          kind: {{ kind }}
          metadata: {name: {{ name }}, labels: {app: {{ app }}}, annotations: {deployment.kubernetes.io/revision: "{{ n }}"}}
          spec:
            selector: {matchLabels: {app: {{ app }}}}
            template:
              metadata: {labels: {app: {{ app }}{{ ', pod-template-hash: h' if kind == 'ReplicaSet' else '' }}}}
              spec: {containers: [{name: a, image: "v{{ n }}"}]}
          {% endfor %}
          {% for n in [1, 2] %}
          ---
          kind: ControllerRevision
          metadata: {name: agent-{{ n }}, labels: {app: agent}, annotations: {deprecated.daemonset.template.generation: "{{ n }}"}}
          revision: {{ n }}
          data: {spec: {template: {$patch: replace, metadata: {labels: {app: agent}}, spec: {containers: [{name: a, image: "v{{ n }}"}]}}}}
          {% endfor %}
    - kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: Deployment, name: web, namespace: "{{ ns }}"}
      check_mode: true
      register: checked
    - kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: "{{ item.0 }}", name: "{{ item.1 }}", namespace: "{{ ns }}"}
      loop: [[Deployment, web], [DaemonSet, agent], [Deployment, new], [Deployment, absent], [ReplicaSet, web-1]]
      register: rolled
      ignore_errors: true
    - vars: {r: "{{ rolled.results }}"}
      assert:
        that:
          - checked is changed and checked.rollback_info[0].resources.spec.template.spec.containers[0].image == 'v3'
          - r[0] is changed and r[0].rollback_info[0].method == 'patch'
          - r[0].rollback_info[0].resources.spec.template.spec.containers[0].image == 'v2'
          - "r[0].rollback_info[0].resources.spec.template.metadata.labels == {'app': 'web'}"
          - r[1].rollback_info[0].resources.spec.template.spec.containers[0].image == 'v1'
          - "r[2] is not changed and r[2].rollback_info == [{'changed': false}]"
          - r[3] is not changed and r[3].rollback_info == []
          - r[4].msg == 'Cannot perform rollback on resource of kind ReplicaSet'
