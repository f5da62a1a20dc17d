# 6: timeout is "-5m"; make it a duration
- group: example.com
  version: v1
  kind: App
  role: app
  timeout: -5m
