# What `playbook-operator bundle` reads.
resources:
  - bases/database-operator.clusterserviceversion.yaml
  - ../default
  - ../samples
  - ../scorecard
