# 7: a key cannot be a list or a mapping; quote a value that starts with {{
- group: example.com
  version: v1
  kind: App
  role: app
  vars:
    a: {{ b }}
