---
- name: Validate one Database
  hosts: localhost
  gather_facts: false
  vars:
    was: "{{ ansible_operator_request.oldObject.spec }}"
    # The volume says what has happened, and so an edit that has not taken effect can be undone.
    claim: >-
      {{ query('k8s', kind='PersistentVolumeClaim', namespace=ansible_operator_meta.namespace,
               resource_name=ansible_operator_meta.name) | first }}
    stored_size: "{{ claim.spec.resources.requests.storage | default(storageSize) }}"
    stored_version: "{{ claim.metadata.labels['db.example.com/version'] | default(version) }}"
  tasks:
    - name: Check an edit
      when: ansible_operator_request.operation == 'UPDATE'
      block:
        - name: Refuse to shrink
          ansible.builtin.fail:
            msg: The volume cannot shrink from {{ stored_size }} to {{ storageSize }}.
          when:
            - storageSize != was.storageSize
            - storageSize | replace('i', '') | human_to_bytes < stored_size | replace('i', '') | human_to_bytes

        - name: Refuse to downgrade
          ansible.builtin.fail:
            msg: The data has been written by version {{ stored_version }}, which {{ version }} cannot read.
          when: version != was.version and version < stored_version | int

        - name: Refuse to rename
          ansible.builtin.fail:
            msg: spec.databaseName cannot change.
          when: databaseName != was.databaseName | default(databaseName)

        - name: Warn of the downtime
          playbook_operator.core.warn:
            msg: The server is stopped while its data is upgraded to version {{ version }}.
          when: version != was.version and version > stored_version | int
