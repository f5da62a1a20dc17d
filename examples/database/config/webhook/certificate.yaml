# cert-manager makes and renews the webhooks' certificate. The bundle leaves these
# out, because OLM brings its own.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: webhook
  namespace: system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: webhook
  namespace: system
spec:
  # config/default fills in the words in capitals.
  dnsNames: [SERVICE.NAMESPACE.svc]
  issuerRef: {kind: Issuer, name: ISSUER}
  secretName: database-operator-webhook-cert
