# 6: reconcilePeriod is 30; make it a duration with a unit
- group: example.com
  version: v1
  kind: App
  role: app
  reconcilePeriod: 30
