# 5: 'chart' belongs to a Helm operator
- group: example.com
  version: v1
  kind: App
  chart: helm-charts/app
