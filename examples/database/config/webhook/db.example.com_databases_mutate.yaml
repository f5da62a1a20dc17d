apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: databases.db.example.com
  labels:
    app.kubernetes.io/component: webhook
  annotations:
    cert-manager.io/inject-ca-from: NAMESPACE/CERTIFICATE  # config/default fills these in, by the label
webhooks:
  - name: mutate.databases.db.example.com
    # The path and apiVersions name the version in watches.yaml, and must change with it.
    # The API server converts a request for any other version to that one.
    clientConfig:
      service:
        name: webhook
        namespace: system
        path: /mutate-db-example-com-v1-database
    rules:
      - apiGroups: [db.example.com]
        apiVersions: [v1]
        resources: [databases]
        operations: [CREATE, UPDATE]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
