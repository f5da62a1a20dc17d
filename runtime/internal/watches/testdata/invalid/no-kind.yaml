# 2: 'kind' is missing; add the kind
- version: v1
  role: app
