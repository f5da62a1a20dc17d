# What `playbook-operator bundle` reads.
resources:
  - bases/playbook-operator.clusterserviceversion.yaml
  - ../default
  - ../samples
  - ../scorecard
