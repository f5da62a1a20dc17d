apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - db_v1_database.yaml
  - db_v2_database.yaml
  - db_v1_backup.yaml
