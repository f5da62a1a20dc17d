# 6: reconcilePeriod is "${PERIOD}"; ... or set that environment variable
- group: example.com
  version: v1
  kind: App
  role: app
  reconcilePeriod: $PERIOD
