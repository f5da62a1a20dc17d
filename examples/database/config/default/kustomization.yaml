namespace: database-operator-system
namePrefix: database-operator-

resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
  - ../webhook
  # A ServiceMonitor and alerts. With them, installing needs Prometheus Operator's kinds, which OpenShift has.
  # - ../prometheus
patches:
  - path: webhook_patches.yaml
replacements:
  - path: webhook_replacements.yaml
