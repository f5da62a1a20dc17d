namespace: {{ project.Name }}-system
namePrefix: {{ project.Name }}-

resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
  # A ServiceMonitor and alerts. With them, installing needs Prometheus Operator's kinds, which OpenShift has.
  # - ../prometheus
