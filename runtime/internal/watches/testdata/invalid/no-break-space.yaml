# 3: invalid YAML: mapping values are not allowed in this context; replace the no-break space
- group: example.com
  version: v1
  kind: App
  role: app
