apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.db.example.com
  labels:
    app.kubernetes.io/component: webhook
  annotations:
    cert-manager.io/inject-ca-from: NAMESPACE/CERTIFICATE  # config/default fills these in, by the label
spec:
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {name: webhook, namespace: system, path: /convert}
