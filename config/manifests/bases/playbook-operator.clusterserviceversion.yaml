# The part of the ClusterServiceVersion that is written by hand. `make bundle`
# adds the version, Deployment, RBAC, examples, descriptors and icon.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: playbook-operator.v0.0.0
  annotations:
    capabilities: Basic Install
    categories: Developer Tools
    description: Five small operators, each one Ansible playbook, run natively in Go.
    operatorframework.io/suggested-namespace: playbook-operator-system
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    # The related images are named by tag, and a mirror needs digests.
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
spec:
  displayName: Playbook Operator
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
  keywords: [ansible, playbook, example]
  maturity: alpha
  minKubeVersion: 1.29.0
  provider:
    name: The playbook-operator authors
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: true}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    # `resources` are the kinds on the console's Resources tab.
    owned:
      - name: myapinames.sample.example.com
        version: v1
        resources:
          - {kind: Pod, version: v1}
      - name: kopfexamples.sample.example.com
        version: v1
        resources:
          - {kind: Pod, version: v1}
      - name: demos.sample.example.com
        version: v1
        resources:
          - {kind: Deployment, version: v1}
          - {kind: ReplicaSet, version: v1}
          - {kind: Pod, version: v1}
      - name: appdeployments.sample.example.com
        version: v1
        resources:
          - {kind: Deployment, version: v1}
          - {kind: ReplicaSet, version: v1}
          - {kind: Pod, version: v1}
          - {kind: Service, version: v1}
      - name: copyrators.sample.example.com
        version: v1
        resources:
          - {kind: ConfigMap, version: v1}
