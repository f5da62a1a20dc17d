apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service.yaml
  - certificate.yaml
  - db.example.com_databases_mutate.yaml
  - db.example.com_databases_validate.yaml
