apiVersion: admissionregistration.k8s.io/v1
kind: {{ configuration }}WebhookConfiguration
metadata:
  name: {{ plural }}.{{ group }}
  labels:
    app.kubernetes.io/component: webhook
  annotations:
    cert-manager.io/inject-ca-from: NAMESPACE/CERTIFICATE  # config/default fills these in, by the label
webhooks:
  - name: {{ key }}.{{ plural }}.{{ group }}
    # The path and apiVersions name the version in watches.yaml, and must change with it.
    # The API server converts a request for any other version to that one.
    clientConfig:
      service:
        name: webhook
        namespace: system
        path: /{{ key }}-{{ path }}
    rules:
      - apiGroups: [{{ group }}]
        apiVersions: [{{ version }}]
        resources: [{{ text(plural) }}]
        operations: [CREATE, UPDATE]
    matchPolicy: Equivalent
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
