apiVersion: db.example.com/v1
kind: Database
metadata:
  name: web-shop
spec:
  version: 16
  storageSize: 2Gi
  poolerReplicas: 2
