# 6: the selector is invalid: "Is" is not a valid
- group: example.com
  version: v1
  kind: App
  role: app
  selector:
    matchExpressions: [{key: a, operator: Is}]
