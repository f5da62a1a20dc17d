# The cluster-wide objects of OpenShift that operators read.
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
spec: {clusterID: 00000000-0000-4000-8000-000000000000}
status:
  desired: {version: 4.19.0}
  history: [{state: Completed, version: 4.19.0}]
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata: {name: kube-apiserver}
status:
  versions: [{name: raw-internal, version: 4.19.0}, {name: operator, version: 4.19.0}]
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status: {platform: None, platformStatus: {type: None}}
---
apiVersion: config.openshift.io/v1
kind: Ingress
metadata: {name: cluster}
spec: {domain: apps.example.com}
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata: {name: cluster}
spec: {trustedCA: {name: ""}}
status: {}
---
apiVersion: operator.openshift.io/v1
kind: Console
metadata: {name: cluster}
spec: {managementState: Managed, plugins: [monitoring-plugin]}
