---
# A task that fails refuses the request, with its message. The spec's fields are variables,
# and ansible_operator_request has the operation, object, oldObject and userInfo.
- name: Validate one {{ kind }}
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Refuse a long message
      ansible.builtin.fail:
        msg: spec.message must have at most 200 characters.
      when: message | default('') | string | length > 200
