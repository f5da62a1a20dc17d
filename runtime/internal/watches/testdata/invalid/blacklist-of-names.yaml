# 7: this entry is "Secret"; make it a mapping with group, version and kind
- group: example.com
  version: v1
  kind: App
  role: app
  blacklist:
    - Secret
