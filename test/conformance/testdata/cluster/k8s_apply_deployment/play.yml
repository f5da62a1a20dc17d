- name: apply matches containers and their lists by key
  hosts: localhost
  gather_facts: false
  vars:
    note: kubectl.kubernetes.io/last-applied-configuration
    record: !unsafe '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","namespace":"NS"},"spec":{"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"args":["x","y"],"env":[{"name":"A","value":"\u00e9"},{"name":"B","value":"b"}],"image":"a","name":"app"}]}}}}'
    base:
      apiVersion: apps/v1
      kind: deployment
      metadata: {name: web}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}}
  tasks:
    - name: Make a namespace for this run
      k8s: {kind: Namespace, generate_name: conf-}
      register: made_ns
    - set_fact:
        ns: "{{ made_ns.result.metadata.name }}"
    - k8s:
        namespace: "{{ ns }}"
        apply: "{{ item.apply }}"
        definition: "{{ [base] | product(item.pods) | map('combine', recursive=true) | list }}"
      loop:
        - apply: true
          pods:
            - spec: {template: {spec: {containers: [{name: app, image: a, args: [x, y], env: [{name: A, value: é}, {name: B, value: b}]}]}}}
            - spec: {template: {spec: {containers: [{name: app, image: a, args: [x, y], env: [{name: A, value: é}, {name: B, value: b}]}]}}}
        - apply: false
          pods:
            - spec: {replicas: 4, template: {spec: {containers: [{name: sidecar, image: s}, {name: app, env: [{name: FOREIGN, value: f}]}]}}}
        - apply: true
          pods:
            - spec: {template: {spec: {containers: [{name: app, image: b, env: [{name: B, value: c}, {name: C}]}]}}}
            - spec: {template: {spec: {containers: [{name: app, image: b, env: [{name: B, value: c}, {name: C}]}]}}}
            - spec: {template: {spec: {containers: [{name: app, image: b, env: []}]}}}
            - spec: {template: {spec: {containers: [{name: app, image: b}]}}}
      register: steps
    - set_fact: {early: "{{ steps.results[0].result.results }}", late: "{{ steps.results[2].result.results }}"}
    - set_fact: {pods: "{{ late | map(attribute='result.spec.template.spec.containers') }}"}
    - assert:
        that:
          - (early + late) | map(attribute='changed') | list == [true, false, true, false, true, true]
          - early[0].result.metadata.annotations[note] | replace(ns, 'NS') == record
          - late[0].result.spec.replicas == 4 and pods[0] | map(attribute='name') | list == ['app', 'sidecar']
          - pods[0][0].image == 'b' and 'args' not in pods[0][0]
          - "pods[0][0].env == [{'name': 'B', 'value': 'c'}, {'name': 'C'}, {'name': 'FOREIGN', 'value': 'f'}]"
          - "pods[2][0].env == [{'name': 'FOREIGN', 'value': 'f'}]"
          - "'env' not in pods[3][0]"
