# 2: version is "example.com/v1"; put what precedes the slash under 'group'
- version: example.com/v1
  kind: App
  role: app
