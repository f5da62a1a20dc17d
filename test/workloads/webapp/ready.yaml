- group: bench.example.com
  version: v1
  kind: WebApp
  role: webapp
  readyStatus: true
