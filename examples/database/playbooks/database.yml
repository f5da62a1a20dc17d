---
- name: Reconcile one Database
  hosts: localhost
  gather_facts: false
  vars:
    db: "{{ ansible_operator_meta.name }}"
    ns: "{{ ansible_operator_meta.namespace }}"
    pooled: "{{ poolerReplicas is defined }}"
    claim: "{{ query('k8s', kind='PersistentVolumeClaim', namespace=ns, resource_name=db) }}"
    # The volume has a label that says which version wrote its data.
    stored_version: "{{ claim[0].metadata.labels['db.example.com/version'] if claim else version }}"
  module_defaults:
    # A field that a definition no longer has is removed from its object. So each object
    # gets one task, and a task that changes only a part of one says `apply: false`.
    kubernetes.core.k8s: {apply: true}
  tasks:
    - name: Leave someone else's objects alone
      ansible.builtin.import_tasks: tasks/names.yml

    - name: Generate a password and a certificate, once
      ansible.builtin.import_tasks: tasks/secrets.yml

    - name: Upgrade the data, before the new version starts on it
      ansible.builtin.include_tasks: tasks/upgrade.yml
      when: stored_version | int != version

    - name: Run the server
      kubernetes.core.k8s:
        template: server.yaml.j2

    - name: Run the pooler, which is pruned once it is not wanted
      kubernetes.core.k8s:
        template: pooler.yaml.j2
      when: pooled

    - name: Say how to connect
      operator_sdk.util.k8s_status:
        status:
          host: "{{ db }}{{ '-pooler' if pooled else '' }}.{{ ns }}.svc"
          secretName: "{{ db }}-password"
