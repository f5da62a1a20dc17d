# 3: 'kind' is missing; rename 'knid' to it
- version: v1
  knid: App
  role: app
