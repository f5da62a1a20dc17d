# 6: 'playbook' is missing; give the finalizer
- group: example.com
  version: v1
  kind: App
  role: app
  finalizer:
    name: example.com/f
