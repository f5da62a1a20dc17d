# 6: 'name' is missing; name the finalizer
- group: example.com
  version: v1
  kind: App
  role: app
  finalizer:
    role: app
