---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: release-name

---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: release-name
  namespace: default
data:
  values: "{\"dropped\":\"here\",\"greeting\":\"hi\",\"replicas\":1}"
  note: "release-name of shop"
  motd: "Welcome\n"
  found: "{}"
  address: ""
  apps: "true"
---
# Source: shop/charts/store/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: store
  labels: {tier: gold}
spec:
  ports: [{port: 6379}]

---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: release-name
spec:
  replicas: 1
---
# Source: shop/templates/tests/probe.yaml
apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations:
    "helm.sh/hook": test

