namespace: {{ project.Name }}-system
namePrefix: {{ project.Name }}-

resources:
  - ../crd
  - ../rbac
  - ../manager
  - metrics_service.yaml
