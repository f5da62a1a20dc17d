# 7: invalid YAML: a value starts with {{; put it in quotes
- group: example.com
  version: v1
  kind: App
  role: app
  vars:
    a: {{ b }}
