apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/db.example.com_databases.yaml
  - bases/db.example.com_backups.yaml
patches:
  - path: patches/db.example.com_databases_convert.yaml
