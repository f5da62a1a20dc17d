resources:
  - config.yaml
