# 6: App (example.com/v1) is already watched at
- group: example.com
  version: v1
  kind: App
  role: app
- group: example.com
  version: v1
  kind: App
  role: app
