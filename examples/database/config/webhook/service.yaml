apiVersion: v1
kind: Service
metadata:
  name: webhook
  namespace: system
spec:
  selector: {}  # config/default gives it the operator's
  ports:
    - {name: https, port: 443, targetPort: 9443}
