---
- name: Reconcile one {{ api.Kind }}
  hosts: localhost
  gather_facts: false
  collections:
    - kubernetes.core
    - operator_sdk.util
{% if api.Role %}  roles:
    - {{ text(singular) }}
{% else %}  vars:
    # Defaults: the spec wins over them.
    message: Hello
{{ defaults|safe }}
  tasks:
{{ tasks|safe }}
{% endif %}