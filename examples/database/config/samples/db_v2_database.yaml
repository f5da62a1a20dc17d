apiVersion: db.example.com/v2
kind: Database
metadata:
  name: blog
spec:
  storage: {size: 5Gi}
  pooler: {replicas: 1}
