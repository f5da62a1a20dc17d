# 8: there is no role "cleanup"
- group: example.com
  version: v1
  kind: App
  role: app
  finalizer:
    name: example.com/f
    role: cleanup
