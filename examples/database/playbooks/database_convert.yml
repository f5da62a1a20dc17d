---
# `amend` merges into the resource, where null removes a field, and the rest is copied.
- name: Convert one Database
  hosts: localhost
  gather_facts: false
  vars:
    spec: "{{ ansible_operator_request.object.spec }}"
  tasks:
    - name: Convert from v1 to v2
      playbook_operator.core.amend:
        merge:
          spec:
            storage: {size: "{{ spec.storageSize }}"}
            pooler: "{{ {'replicas': spec.poolerReplicas} if 'poolerReplicas' in spec else omit }}"
            storageSize: null
            poolerReplicas: null
      when: ansible_operator_request.desiredAPIVersion == 'db.example.com/v2'

    - name: Convert from v2 to v1
      playbook_operator.core.amend:
        merge:
          # One expression for the whole mapping, in which a number stays a number.
          spec: >-
            {{ {'storageSize': spec.storage.size, 'poolerReplicas': spec.pooler.replicas | default(none),
                'storage': none, 'pooler': none} }}
      when: ansible_operator_request.desiredAPIVersion == 'db.example.com/v1'
