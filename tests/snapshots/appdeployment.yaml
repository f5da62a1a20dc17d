---
# Created
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"appdeployment-sample","namespace":"testing"},"spec":{"replicas":2,"selector":{"matchLabels":{"sample.example.com/appdeployment":"appdeployment-sample"}},"template":{"metadata":{"labels":{"sample.example.com/appdeployment":"appdeployment-sample"}},"spec":{"containers":[{"image":"docker.io/nginxinc/nginx-unprivileged:1.27","name":"app","ports":[{"containerPort":8080}]}]}}}}'
  labels:
    team: web
  name: appdeployment-sample
  namespace: testing
  ownerReferences:
  - apiVersion: sample.example.com/v1
    kind: AppDeployment
    name: appdeployment-sample
    uid: 07035e2e-1f1b-5d29-8f3a-5c4a10aa28ee
spec:
  replicas: 2
  selector:
    matchLabels:
      sample.example.com/appdeployment: appdeployment-sample
  template:
    metadata:
      labels:
        sample.example.com/appdeployment: appdeployment-sample
    spec:
      containers:
      - image: docker.io/nginxinc/nginx-unprivileged:1.27
        name: app
        ports:
        - containerPort: 8080
---
# Created
apiVersion: v1
kind: Service
metadata:
  name: appdeployment-sample
  namespace: testing
  ownerReferences:
  - apiVersion: sample.example.com/v1
    kind: AppDeployment
    name: appdeployment-sample
    uid: 07035e2e-1f1b-5d29-8f3a-5c4a10aa28ee
spec:
  ports:
  - port: 8080
    protocol: TCP
    targetPort: 8080
  selector:
    sample.example.com/appdeployment: appdeployment-sample
---
# The resource, with its status
apiVersion: sample.example.com/v1
kind: AppDeployment
metadata:
  annotations:
    playbook-operator/last-handled: '{"version":1,"uid":"07035e2e-1f1b-5d29-8f3a-5c4a10aa28ee","labels":{"team":"web"},"spec":{"image":"docker.io/nginxinc/nginx-unprivileged:1.27","replica":2,"svcPort":8080}}'
  labels:
    team: web
  name: appdeployment-sample
  namespace: testing
spec:
  image: docker.io/nginxinc/nginx-unprivileged:1.27
  replica: 2
  svcPort: 8080
status:
  conditions:
  - lastTransitionTime: "2025-01-01T00:00:00Z"
    message: Deployment appdeployment-sample has 0/2 ready
    observedGeneration: 1
    reason: ChildNotReady
    status: "False"
    type: Ready
  - lastTransitionTime: "2025-01-01T00:00:00Z"
    message: Awaiting next reconciliation
    reason: Successful
    status: "True"
    type: Running
  - lastTransitionTime: "2025-01-01T00:00:00Z"
    message: Last reconciliation succeeded
    reason: Successful
    status: "True"
    type: Successful
  - lastTransitionTime: "2025-01-01T00:00:00Z"
    message: ""
    reason: ""
    status: "False"
    type: Failure
  deploymentName: appdeployment-sample
  observedGeneration: 1
  phase: Updating
  playbook-operator/last-handled: '{"version":1,"uid":"07035e2e-1f1b-5d29-8f3a-5c4a10aa28ee","labels":{"team":"web"},"spec":{"image":"docker.io/nginxinc/nginx-unprivileged:1.27","replica":2,"svcPort":8080}}'
  serviceName: appdeployment-sample
