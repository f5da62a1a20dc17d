# Prometheus's account must be allowed to get /metrics, as the metrics-reader role allows.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: metrics
  namespace: system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: database-operator
      control-plane: controller-manager
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        insecureSkipVerify: true  # the operator signs its own certificate at each start
