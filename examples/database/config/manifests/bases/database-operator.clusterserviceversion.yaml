# The part of the ClusterServiceVersion that is yours to write. `make bundle`
# adds the version, Deployment, RBAC, examples and each CRD's descriptors.
# For an icon of your own, put icon.svg or icon.png beside this file.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: database-operator.v0.0.0
  annotations:
    capabilities: Seamless Upgrades
    categories: Database
    description: PostgreSQL servers, their upgrades and their backups.
spec:
  displayName: Database Operator
  description: |
    Keeps PostgreSQL servers, upgrades them and backs them up.
  keywords: [database-operator]
  maturity: alpha
  minKubeVersion: 1.29.0
  provider:
    name: The database-operator authors
  installModes:  # OLM allows no other mode with a conversion webhook
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
