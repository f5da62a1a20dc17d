# 6: selector is "a=b"; make it a label selector
- group: example.com
  version: v1
  kind: App
  role: app
  selector: a=b
