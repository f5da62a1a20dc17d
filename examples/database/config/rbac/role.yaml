# What the operator may do. `playbook-operator rbac` prints the least that the
# playbooks need.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [db.example.com]
    resources: [databases]
    verbs: [get, list, watch, patch]
  - apiGroups: [db.example.com]
    resources: [databases/status]
    verbs: [get, patch, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [db.example.com]
    resources: [backups]
    verbs: [get, list, watch, patch]
  - apiGroups: [db.example.com]
    resources: [backups/status]
    verbs: [get, patch, update]
