apiVersion: sample.example.com/v1
kind: Demo
metadata:
  name: demo-sample
spec:
  namespace: demo
  name: web
  image: docker.io/nginxinc/nginx-unprivileged:1.27
  size: 2
