namespace: playbook-operator-system
namePrefix: playbook-operator-

resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
