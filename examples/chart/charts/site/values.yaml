image: docker.io/nginxinc/nginx-unprivileged:1.27
page: It works.
replicas: 1
expose: true
