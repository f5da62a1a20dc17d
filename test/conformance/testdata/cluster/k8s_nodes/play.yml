- name: k8s_taint and k8s_drain
  hosts: localhost
  gather_facts: false
  vars:
    ns: "{{ made.result.metadata.name }}"
    containers: [{name: a, image: a}]
    owner: {apiVersion: apps/v1, name: a, uid: 0c5fc5d4-0000-4000-8000-000000000000}
    pods:
      - metadata: {name: managed, labels: {app: a}, ownerReferences: ["{{ owner | combine({'kind': 'ReplicaSet'}) }}"]}
      - metadata: {name: agent, ownerReferences: ["{{ owner | combine({'kind': 'DaemonSet'}) }}"]}
      - metadata: {name: bare}
      - metadata: {name: scratch, ownerReferences: ["{{ owner | combine({'kind': 'Job'}) }}"]}
        spec: {volumes: [{name: a, emptyDir: {}}]}
  tasks:
    - k8s: {definition: {apiVersion: v1, kind: Namespace, metadata: {generateName: conf-}}}
      register: made
    - k8s:
        namespace: "{{ ns }}"
        definition: "{{ [{'kind': 'Node', 'metadata': {'name': ns}}, {'kind': 'ServiceAccount', 'metadata': {'name': 'default'}}]
          + pods | map('combine', {'kind': 'Pod', 'spec': {'nodeName': ns, 'containers': containers}}, recursive=true) | list }}"

    - kubernetes.core.k8s_taint: "{{ {'name': ns} | combine(item) }}"
      loop:
        - {taints: [{key: a, effect: NoSchedule}, {key: a, value: "1", effect: NoExecute}], replace: true}
        - {taints: [{key: a, effect: NoSchedule}]}
        - {taints: [{key: a, value: "2", effect: NoSchedule}, {key: b, effect: NoSchedule}]}
        - {taints: [{key: a}], state: absent}
        - {taints: [{key: a}], state: absent}
        - {taints: [{key: b, effect: NoSchedule}]}
        - {taints: [{key: c, effect: Never}]}
        - {taints: [{key: c}], name: absent}
      register: tainted
      ignore_errors: true
    - vars: {r: "{{ tainted.results }}"}
      assert:
        that:
          - r | map(attribute='changed') | list == [true, false, true, true, false, false, false, false]
          - r[0].result.api_version == 'v1' and r[0].result.metadata.resource_version is string
          - r[2].result.spec.taints | map(attribute='value') | list == ['1', '2', none]
          - r[3].result == {}
          - "r[5].result.spec.taints == [{'effect': 'NoSchedule', 'key': 'b', 'time_added': none, 'value': none}]"
          - r[6].msg is match('Failed to patch node due to')
          - r[7].msg == "Node 'absent' has not been found."

    - kubernetes.core.k8s_drain: "{{ {'name': ns} | combine(item) }}"
      loop:
        - {}
        - {state: uncordon}
        - {state: cordon}
        - {pod_selectors: [app=a], delete_options: {disable_eviction: true, wait_timeout: 1, wait_sleep: 1}}
        - {state: uncordon}
        - {delete_options: {force: true, ignore_daemonsets: true, delete_emptydir_data: true, terminate_grace_period: 77}}
        - {name: absent}
      register: drained
      ignore_errors: true
    - k8s_info: {kind: Pod, namespace: "{{ ns }}"}
      register: left
    - vars: {r: "{{ drained.results }}"}
      assert:
        that:
          - r | map(attribute='changed') | list == [false, false, true, true, true, true, false]
          - >-
            r[0].msg | replace(ns, 'NS') == 'Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet
            (use option force set to yes): NS/bare. cannot delete Pods with local storage: NS/scratch.
            cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): NS/agent.'
          - r[1].result == 'node ' ~ ns ~ ' already marked schedulable.'
          - r[2].result == 'node ' ~ ns ~ ' marked unschedulable.'
          - r[3].result == 'node ' ~ ns ~ ' already marked unschedulable. 1 Pod(s) deleted from node.'
          - r[5].result == 'node ' ~ ns ~ ' marked unschedulable. 3 Pod(s) deleted from node.'
          - r[6].msg == 'Node absent not found.'
          - left.resources | map(attribute='metadata.deletionGracePeriodSeconds', default=0) | list == [0, 77, 30, 77]
    - k8s: {kind: Node, name: "{{ ns }}", state: absent}
