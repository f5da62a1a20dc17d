# 6: manageStatus is "false"; make it true or false, without quotes
- group: example.com
  version: v1
  kind: App
  role: app
  manageStatus: "false"
