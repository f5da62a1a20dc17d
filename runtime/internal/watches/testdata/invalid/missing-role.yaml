# 5: there is no role "apps" at ... did you mean 'app'?
- group: example.com
  version: v1
  kind: App
  role: apps
