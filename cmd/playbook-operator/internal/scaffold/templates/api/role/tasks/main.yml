---
- name: Reconcile one {{ api.Kind }}
{{ defaults|safe }}
  block:
{{ tasks|safe }}
