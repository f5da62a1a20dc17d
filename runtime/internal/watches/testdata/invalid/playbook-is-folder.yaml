# 5: ... is a folder; name a playbook file, or use 'role'
- group: example.com
  version: v1
  kind: App
  playbook: roles
