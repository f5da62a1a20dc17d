---
# `amend` merges into the resource before it is stored. The spec's fields are variables,
# and ansible_operator_request has the operation, object, oldObject and userInfo.
- name: Fill in the defaults of one {{ kind }}
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Give it a message
      playbook_operator.core.amend:
        merge:
          spec: {message: Hello}
      when: message is undefined
