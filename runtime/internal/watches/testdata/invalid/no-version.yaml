# 2: 'version' is missing; add the version
- kind: App
  role: app
