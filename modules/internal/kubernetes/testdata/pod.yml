- name: Put a Pod on a Node whose kubelet is the test's
  k8s:
    namespace: "{{ ns }}"
    definition: |
      {kind: Node, metadata: {name: {{ ns }} } }
      ---
      {kind: ServiceAccount, metadata: {name: default} }
      ---
      kind: Pod
      metadata: {name: web, labels: {app: web} }
      spec:
        nodeName: {{ ns }}
        containers: [{name: main, image: x}, {name: bare, image: x}, {name: late, image: x}]
- operator_sdk.util.k8s_status:
    kind: Node
    name: "{{ ns }}"
    status: "{{ {'addresses': [{'type': 'InternalIP', 'address': '127.0.0.1'}], 'daemonEndpoints': {'kubeletEndpoint': {'Port': kubelet_port} } } }}"
- operator_sdk.util.k8s_status:
    kind: Pod
    name: web
    namespace: "{{ ns }}"
    status:
      phase: Running
      containerStatuses:
        - {name: main, image: x, ready: true, started: true}
        - {name: bare, image: x, ready: true, started: true}
        - {name: late, image: x, ready: true, started: false}
- k8s_info: {kind: Pod, name: web, namespace: "{{ ns }}", wait: true, wait_timeout: 0}
