# Applying a Service with one port number for TCP and UDP must keep both.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: Namespace, metadata: {generateName: case-}}
      register: made
    - ansible.builtin.set_fact: {ns: "{{ made.result.metadata.name }}"}
    - kubernetes.core.k8s:
        apply: true
        definition: &svc
          apiVersion: v1
          kind: Service
          metadata: {name: dns, namespace: "{{ ns }}"}
          spec: {ports: [{name: t, port: 53, protocol: TCP}, {name: u, port: 53, protocol: UDP}]}
    - kubernetes.core.k8s: {apply: true, definition: *svc}
      register: again
      ignore_errors: true
    - kubernetes.core.k8s_info: {kind: Service, name: dns, namespace: "{{ ns }}"}
      register: now_
    - debug: {msg: "{{ again.changed }} {{ again.msg | default('') }} {{ now_.resources[0].spec.ports }}"}
    - assert: {that: [again is not failed, again is not changed, "now_.resources[0].spec.ports | map(attribute='protocol') | list == ['TCP', 'UDP']"]}
