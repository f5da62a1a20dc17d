apiVersion: web.example.com/v1
kind: Site
metadata:
  name: hello
spec:
  page: <h1>Hello</h1>
  replicas: 2
