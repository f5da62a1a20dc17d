# 2: 'playbook' is missing; add 'playbook' or 'role'
- group: example.com
  version: v1
  kind: App
