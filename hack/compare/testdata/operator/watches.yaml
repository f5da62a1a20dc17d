- {group: example.com, version: v1, kind: Other, role: &role /opt/ansible/roles/shop}
- group: example.com
  version: v1
  kind: Shop
  role: *role
  finalizer: {name: example.com/close, vars: {closing: true}}
- {group: example.com, version: v1, kind: Backup, role: backup}
