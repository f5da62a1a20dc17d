---
# Source: shop/crds/cart.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.example.com}

---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: web

---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: prod
data:
  values: "{\"big\":10000000,\"file\":\"Welcome\\n\",\"greeting\":\"from a file\",\"json\":{\"a\":[1]},\"list\":[null,true],\"replicas\":3,\"size\":\"7\",\"text\":\"{{ .Chart.Name }}\"}"
  note: "web of shop"
  motd: "Welcome\n"
  found: "{}"
  address: ""
  apps: "true"
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
