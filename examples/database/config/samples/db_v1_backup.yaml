apiVersion: db.example.com/v1
kind: Backup
metadata:
  name: before-upgrade
spec:
  database: web-shop
