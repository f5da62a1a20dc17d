resources:
  - monitor.yaml
  - alerts.yaml
