apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  name: x-settings-6g6gd9868f
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: x-web
spec:
  template:
    spec:
      containers:
      - args:
        - '{{ 6 * 7 }}'
        image: proxy
        name: proxy
      - envFrom:
        - configMapRef:
            name: x-settings-6g6gd9868f
        image: web:2
        name: web
