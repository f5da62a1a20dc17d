# 6: invalid YAML: found unexpected end of stream
- group: example.com
  version: v1
  kind: App
  role: app
  vars: {a: "b
