# 5: invalid YAML: mapping values are not allowed
- group: example.com
  version: v1
  kind: App
   role: app
