# What `playbook-operator bundle` reads.
resources:
  - bases/{{ name }}.clusterserviceversion.yaml
  - ../default{% if samples %}
  - ../samples{% endif %}{% if scorecard %}
  - ../scorecard{% endif %}
