# 7: Kubernetes refuses "clean up" as a finalizer's name
- group: example.com
  version: v1
  kind: App
  role: app
  finalizer:
    name: clean up
    role: app
