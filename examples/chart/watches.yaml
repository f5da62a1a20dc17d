- group: web.example.com
  version: v1
  kind: Site
  playbook: site.yml
  snakeCaseParameters: false  # the spec is the chart's values: keep their spelling
  readyStatus: true  # Ready once the chart's objects are
  prune: true  # delete what the chart no longer renders
