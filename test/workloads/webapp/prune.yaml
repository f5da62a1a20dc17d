- group: bench.example.com
  version: v1
  kind: WebApp
  role: webapp
  prune: true
