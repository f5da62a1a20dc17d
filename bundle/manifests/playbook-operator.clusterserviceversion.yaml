apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "sample.example.com/v1",
          "kind": "Myapiname",
          "metadata": {
            "name": "myapiname-sample"
          },
          "spec": {
            "admin_user_id": "admin",
            "password": "change-me",
            "repository_url": "https://git.example.com/team/app.git"
          }
        },
        {
          "apiVersion": "sample.example.com/v1",
          "kind": "KopfExample",
          "metadata": {
            "name": "kopfexample-sample"
          },
          "spec": {
            "field": "Hello from a playbook",
            "sleep": "1h"
          }
        },
        {
          "apiVersion": "sample.example.com/v1",
          "kind": "Demo",
          "metadata": {
            "name": "demo-sample"
          },
          "spec": {
            "image": "docker.io/nginxinc/nginx-unprivileged:1.27",
            "name": "web",
            "namespace": "demo",
            "size": 2
          }
        },
        {
          "apiVersion": "sample.example.com/v1",
          "kind": "AppDeployment",
          "metadata": {
            "labels": {
              "team": "web"
            },
            "name": "appdeployment-sample"
          },
          "spec": {
            "image": "docker.io/nginxinc/nginx-unprivileged:1.27",
            "replica": 2,
            "svcPort": 8080
          }
        },
        {
          "apiVersion": "sample.example.com/v1",
          "kind": "Copyrator",
          "metadata": {
            "name": "copyrator-sample"
          },
          "spec": {
            "ruleType": "configmap",
            "selector": {
              "sample.example.com/copy": "true"
            },
            "sourceNamespace": "default"
          }
        }
      ]
    capabilities: Basic Install
    categories: Developer Tools
    containerImage: example.com/playbook-operator:v0.1.0
    createdAt: "2026-12-29"
    description: Five small operators, each one Ansible playbook, run natively in
      Go.
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    operatorframework.io/suggested-namespace: playbook-operator-system
  name: playbook-operator.v0.1.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  cleanup:
    enabled: false
  customresourcedefinitions:
    owned:
    - description: A Java Pod that is given a repository and its credentials as arguments.
        A Pod's arguments cannot change, so an edit replaces the Pod.
      displayName: Myapiname
      kind: Myapiname
      name: myapinames.sample.example.com
      resources:
      - kind: Pod
        name: ""
        version: v1
      specDescriptors:
      - description: Where the repository is.
        displayName: Repository URL
        path: repository_url
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Who signs in to it.
        displayName: Admin user ID
        path: admin_user_id
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: That user's password. Whoever may read this resource or its Pod
          can see it.
        displayName: Password
        path: password
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:password
      statusDescriptors:
      - description: How the last run of the playbook went, and whether what it made
          is ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The generation that this status describes.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Updating, Ready, Failed or Suspended.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      version: v1
    - description: A busybox Pod that prints a field and sleeps. An edit replaces
        the Pod.
      displayName: KopfExample
      kind: KopfExample
      name: kopfexamples.sample.example.com
      resources:
      - kind: Pod
        name: ""
        version: v1
      specDescriptors:
      - description: What the Pod prints.
        displayName: Field
        path: field
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: How long the Pod sleeps, as text, which a form can show. It wins
          over duration.
        displayName: Sleep
        path: sleep
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      statusDescriptors:
      - description: The uid of the Pod.
        displayName: Children
        path: children
      - description: The uid of the Pod.
        displayName: Children
        path: children[0]
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How the last run of the playbook went, and whether what it made
          is ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: A greeting from the operator.
        displayName: Message
        path: message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The generation that this status describes.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Updating, Ready, Failed or Suspended.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      version: v1
    - description: A Namespace, and a Deployment in it. Deleting the Demo removes
        what it made, but never a Namespace that holds anything of anyone else's.
      displayName: Demo
      kind: Demo
      name: demos.sample.example.com
      resources:
      - kind: Deployment
        name: ""
        version: v1
      - kind: ReplicaSet
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      specDescriptors:
      - description: The Namespace, which is made if it is missing. One that exists
          must be the Demo's own, or have the label sample.example.com/allow-demos=true.
        displayName: Namespace
        path: namespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The name of the Deployment.
        displayName: Deployment name
        path: name
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The container image to run.
        displayName: Image
        path: image
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The number of Pods.
        displayName: Size
        path: size
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      statusDescriptors:
      - description: How the last run of the playbook went, and whether what it made
          is ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The generation that this status describes.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Updating, Ready, Failed or Suspended.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      version: v1
    - description: A Deployment and a Service, both named after this resource. Its
        labels are mirrored to the Deployment. A missing or zero value fails until
        the resource is edited. It never changes a Deployment or a Service that it
        did not make.
      displayName: AppDeployment
      kind: AppDeployment
      name: appdeployments.sample.example.com
      resources:
      - kind: Deployment
        name: ""
        version: v1
      - kind: ReplicaSet
        name: ""
        version: v1
      - kind: Pod
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      specDescriptors:
      - description: The container image to run.
        displayName: Image
        path: image
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The number of Pods, at least 1.
        displayName: Replicas
        path: replica
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: The port that the container listens on and the Service exposes.
        displayName: Service port
        path: svcPort
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      statusDescriptors:
      - description: How the last run of the playbook went, and whether what it made
          is ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: The name of the Deployment.
        displayName: Deployment name
        path: deploymentName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Deployment
      - description: The generation that this status describes.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Updating, Ready, Failed or Suspended.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: The name of the Service.
        displayName: Service name
        path: serviceName
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes:Service
      version: v1
    - description: Copies the matching ConfigMaps or Secrets of one namespace to all
        the others, and keeps the copies up to date. It never overwrites or deletes
        an object that it did not make. Whoever may create a Copyrator can read any
        labelled Secret.
      displayName: Copyrator
      kind: Copyrator
      name: copyrators.sample.example.com
      resources:
      - kind: ConfigMap
        name: ""
        version: v1
      specDescriptors:
      - description: The kind of object to copy.
        displayName: Rule type
        path: ruleType
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:select:configmap
        - urn:alm:descriptor:com.tectonic.ui:select:secret
      - description: The namespace that holds the originals.
        displayName: Source namespace
        path: sourceNamespace
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The labels that an original has.
        displayName: Selector
        path: selector
      statusDescriptors:
      - description: How the last run of the playbook went, and whether what it made
          is ready.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      - description: How many copies were not made, because another object has the
          name.
        displayName: Conflicts
        path: conflicts
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many copies there are.
        displayName: Copies
        path: copies
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Names the first few of the refused copies.
        displayName: Message
        path: message
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The generation that this status describes.
        displayName: Observed generation
        path: observedGeneration
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:hidden
      - description: Updating, Ready, Failed or Suspended.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: How many copies the API server refused to write or remove, as
          a quota or a policy may.
        displayName: Refusals
        path: refusals
        x-descriptors:
        - urn:alm:descriptor:text
      version: v1
  description: |
    Five small operators, each one Ansible playbook, run inside one Go process.

    | Kind | What it keeps |
    |---|---|
    | Myapiname | A Pod that is given a repository and its credentials |
    | KopfExample | A Pod that prints a field and sleeps |
    | Demo | A Namespace, and a Deployment in it |
    | AppDeployment | A Deployment and its Service |
    | Copyrator | Copies of ConfigMaps or Secrets, in every namespace |

    Demo and Copyrator reach other namespaces in every install mode. A Demo runs in its own
    namespace, in one that it made, or in one that is labelled `sample.example.com/allow-demos=true`.
    Let only administrators create a Copyrator.
  displayName: Playbook Operator
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA5NiA5NiI+CiAgPHJlY3Qgd2lkdGg9Ijk2IiBoZWlnaHQ9Ijk2IiByeD0iMjAiIGZpbGw9IiMxNzQxNWYiLz4KICA8cGF0aCBkPSJNNDUgMjhjLTgtNS0xOS02LTI5LTR2NDRjMTAtMiAyMS0xIDI5IDR6bTYgMGM4LTUgMTktNiAyOS00djQ0Yy0xMC0yLTIxLTEtMjkgNHoiIGZpbGw9IiNmZmYiLz4KICA8cGF0aCBkPSJNMjIgMzdoMTZNMjIgNDZoMTZNMjIgNTVoMTAiIHN0cm9rZT0iIzE3NDE1ZiIgc3Ryb2tlLXdpZHRoPSI0IiBzdHJva2UtbGluZWNhcD0icm91bmQiLz4KICA8cGF0aCBkPSJNNTkgMzZ2MjFsMTYtMTAuNXoiIGZpbGw9IiNmMDhjMWEiLz4KPC9zdmc+Cg==
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - sample.example.com
          resources:
          - myapinames
          - kopfexamples
          - demos
          - appdeployments
          - copyrators
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - sample.example.com
          resources:
          - myapinames/status
          - kopfexamples/status
          - demos/status
          - appdeployments/status
          - copyrators/status
          verbs:
          - patch
          - update
        - apiGroups:
          - sample.example.com
          resources:
          - myapinames/finalizers
          - kopfexamples/finalizers
          - demos/finalizers
          - appdeployments/finalizers
          - copyrators/finalizers
          verbs:
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - sample.example.com
          resources:
          - demos
          - appdeployments
          - copyrators
          verbs:
          - patch
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - deployments
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - services
          verbs:
          - get
          - list
          - watch
          - create
          - patch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
          - list
          - watch
          - create
          - delete
        - apiGroups:
          - ""
          resources:
          - configmaps
          - secrets
          verbs:
          - get
          - list
          - watch
          - create
          - update
          - delete
        - apiGroups:
          - ""
          resources:
          - endpoints
          - limitranges
          - persistentvolumeclaims
          - podtemplates
          - replicationcontrollers
          - resourcequotas
          - serviceaccounts
          verbs:
          - list
        - apiGroups:
          - apps
          resources:
          - controllerrevisions
          - daemonsets
          - replicasets
          - statefulsets
          verbs:
          - list
        - apiGroups:
          - autoscaling
          resources:
          - horizontalpodautoscalers
          verbs:
          - list
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - list
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - list
        - apiGroups:
          - discovery.k8s.io
          resources:
          - endpointslices
          verbs:
          - list
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingresses
          - networkpolicies
          verbs:
          - list
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - list
        - apiGroups:
          - rbac.authorization.k8s.io
          resources:
          - rolebindings
          - roles
          verbs:
          - list
        - apiGroups:
          - resource.k8s.io
          resources:
          - resourceclaims
          - resourceclaimtemplates
          verbs:
          - list
        - apiGroups:
          - storage.k8s.io
          resources:
          - csistoragecapacities
          verbs:
          - list
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: playbook-operator-controller-manager
      deployments:
      - label:
          app.kubernetes.io/name: playbook-operator
          control-plane: controller-manager
        name: playbook-operator-controller-manager
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: playbook-operator
              control-plane: controller-manager
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/name: playbook-operator
                control-plane: controller-manager
            spec:
              containers:
              - args:
                - --leader-elect
                - --leader-election-id=playbook-operator
                - --leader-election-namespace=$(POD_NAMESPACE)
                - --health-probe-bind-address=:6789
                - --metrics-bind-address=:8443
                - --metrics-secure
                - --metrics-require-rbac
                env:
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                - name: RELATED_IMAGE_BUSYBOX
                  value: docker.io/library/busybox:1.37
                - name: RELATED_IMAGE_IBMJAVA
                  value: docker.io/library/ibmjava:8-jre
                image: example.com/playbook-operator:v0.1.0
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  periodSeconds: 20
                name: manager
                ports:
                - containerPort: 6789
                  name: health
                - containerPort: 8443
                  name: metrics
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 5
                resources:
                  limits:
                    memory: 256Mi
                  requests:
                    cpu: 10m
                    memory: 64Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                volumeMounts:
                - mountPath: /tmp
                  name: tmp
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: playbook-operator-controller-manager
              terminationGracePeriodSeconds: 65
              volumes:
              - emptyDir: {}
                name: tmp
      permissions:
      - rules:
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - get
          - create
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        serviceAccountName: playbook-operator-controller-manager
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - ansible
  - playbook
  - example
  maturity: alpha
  minKubeVersion: 1.29.0
  provider:
    name: The playbook-operator authors
  relatedImages:
  - image: example.com/playbook-operator:v0.1.0
    name: manager
  - image: docker.io/library/busybox:1.37
    name: busybox
  - image: docker.io/library/ibmjava:8-jre
    name: ibmjava
  version: 0.1.0
