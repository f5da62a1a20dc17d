---
# This runs whenever a resource is read or written in another version than the stored one.
# `amend` merges into it, where null removes a field, and the rest is copied. Converting there
# and back must lose nothing. To rename spec.message to spec.text in the other versions:
#   merge: {spec: {text: {% verbatim %}"{{ spec.message | default(none) }}"{% endverbatim %}, message: null}}
- name: Convert one {{ kind }}
  hosts: localhost
  gather_facts: false
  vars:
    spec: {% verbatim %}"{{ ansible_operator_request.object.spec | default({}) }}"{% endverbatim %}
  tasks:
    - name: Convert from {{ version }}
      playbook_operator.core.amend:
        merge: {}
      when: ansible_operator_request.object.apiVersion == '{{ group }}/{{ version }}'

    - name: Convert to {{ version }}
      playbook_operator.core.amend:
        merge: {}
      when: ansible_operator_request.desiredAPIVersion == '{{ group }}/{{ version }}'
