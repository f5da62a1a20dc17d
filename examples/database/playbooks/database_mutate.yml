---
- name: Fill in the defaults of one Database
  hosts: localhost
  gather_facts: false
  vars:
    # An edit that leaves the field out keeps it. With generateName, there is no name yet.
    earlier: "{{ ansible_operator_request.oldObject.spec.databaseName | default('') }}"
    derived: "{{ ansible_operator_meta.name | default('app', true) | replace('-', '_') }}"
  tasks:
    - name: Name the database after the resource, which a schema's default cannot do
      playbook_operator.core.amend:
        merge:
          spec: {databaseName: "{{ earlier or derived }}"}
      when: databaseName is undefined
