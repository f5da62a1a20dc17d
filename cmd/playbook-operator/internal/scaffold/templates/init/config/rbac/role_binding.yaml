apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: manager-rolebinding
  annotations:
    # Under OLM, grant the role only in the namespaces that the operator is installed for.
    # Remove this if the playbooks must reach others too.
    playbook-operator/follows-install-mode: "true"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: manager-role
subjects:
  - kind: ServiceAccount
    name: controller-manager
    namespace: system
