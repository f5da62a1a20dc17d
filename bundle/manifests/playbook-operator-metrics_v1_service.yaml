apiVersion: v1
kind: Service
metadata:
  name: playbook-operator-metrics
spec:
  ports:
  - name: https
    port: 8443
    targetPort: metrics
  selector:
    app.kubernetes.io/name: playbook-operator
    control-plane: controller-manager
