# 6: vars is a list; make it a mapping of variables
- group: example.com
  version: v1
  kind: App
  role: app
  vars: [a]
