namespace: database-operator-system
namePrefix: database-operator-

resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
  - ../webhook
patches:
  - path: webhook_patches.yaml
replacements:
  - path: webhook_replacements.yaml
