# The kustomize lookup feeds a server-side apply.
- hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a namespace for this run
      kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: Namespace, metadata: {generateName: case-}}
      register: made
    - ansible.builtin.set_fact: {ns: "{{ made.result.metadata.name }}"}
    - kubernetes.core.k8s:
        definition: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/overlay') }}"
        namespace: "{{ ns }}"
        apply: true
        server_side_apply: {field_manager: me, force_conflicts: true}
      register: r
    - assert: {that: ["r.result.metadata.name == 'x-settings'"]}
