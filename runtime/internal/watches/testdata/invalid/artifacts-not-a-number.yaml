# 6: maxRunnerArtifacts is "many"; make it a whole number
- group: example.com
  version: v1
  kind: App
  role: app
  maxRunnerArtifacts: many
