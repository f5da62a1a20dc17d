apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  # The watched resources, their status, and Events about them.
  - apiGroups: [sample.example.com]
    resources: [myapinames, kopfexamples, demos, appdeployments, copyrators]
    verbs: [get, list, watch]
  - apiGroups: [sample.example.com]
    resources: [myapinames/status, kopfexamples/status, demos/status, appdeployments/status, copyrators/status]
    verbs: [patch, update]
  # OpenShift asks for this of whoever sets blockOwnerDeletion.
  - apiGroups: [sample.example.com]
    resources: [myapinames/finalizers, kopfexamples/finalizers, demos/finalizers, appdeployments/finalizers, copyrators/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Finalizers, and the record that trackChanges keeps.
  - apiGroups: [sample.example.com]
    resources: [demos, appdeployments, copyrators]
    verbs: [patch]
  # Myapiname and KopfExample.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  # Demo and AppDeployment.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch]
  # Demo makes Namespaces, and Copyrator lists them.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, delete]
  # Copyrator.
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, update, delete]
  # Demo looks through a Namespace before it deletes it, and leaves it if there is a kind
  # that it may not list. These are Kubernetes' own: add the other kinds of your cluster.
  - apiGroups: [""]
    resources: [endpoints, limitranges, persistentvolumeclaims, podtemplates, replicationcontrollers, resourcequotas, serviceaccounts]
    verbs: [list]
  - {apiGroups: [apps], resources: [controllerrevisions, daemonsets, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [csistoragecapacities], verbs: [list]}
