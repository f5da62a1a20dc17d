apiVersion: sample.example.com/v1
kind: AppDeployment
metadata:
  name: appdeployment-sample
  labels:
    team: web
spec:
  replica: 2
  image: docker.io/nginxinc/nginx-unprivileged:1.27
  svcPort: 8080
