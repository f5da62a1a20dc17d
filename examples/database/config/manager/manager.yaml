apiVersion: v1
kind: Namespace
metadata:
  name: system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
  labels:
    app.kubernetes.io/name: database-operator
    control-plane: controller-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: database-operator
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: database-operator
        control-plane: controller-manager
    spec:
      serviceAccountName: controller-manager
      # Runs get 30 seconds to finish, and then their `always` sections get 30 more.
      terminationGracePeriodSeconds: 65
      # No runAsUser: OpenShift chooses one, and the image works with any.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: controller:latest
          args:
            - --leader-elect
            - --leader-election-id=database-operator
            - --leader-election-namespace=$(POD_NAMESPACE)
            - --health-probe-bind-address=:6789
            - --metrics-bind-address=:8443
            - --metrics-secure
            - --metrics-require-rbac
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # Empty means all namespaces. In the bundle, OLM fills it in.
            - name: WATCH_NAMESPACE
              value: ""
            - name: ANSIBLE_GATHERING
              value: explicit
            # Name each image that the playbooks start in a RELATED_IMAGE_* variable,
            # read it with lookup('env'), and the bundle will list it for mirroring.
          ports:
            - {name: health, containerPort: 6789}
            - {name: metrics, containerPort: 8443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
