# The part of the ClusterServiceVersion that is yours to write. `make bundle`
# adds the version, Deployment, RBAC, examples and each CRD's descriptors.
# For an icon of your own, put icon.svg or icon.png beside this file.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: {{ name }}.v0.0.0
  annotations:
    capabilities: Basic Install
    categories: Application Runtime
    description: An operator made of Ansible playbooks.
    # The community catalog asks for these two, and refuses a bundle without links and maintainers.
    # repository: URL OF THE SOURCE
    # support: WHO ANSWERS QUESTIONS
spec:
  displayName: {{ text(title) }}
  description: |
    {{ title }} is an operator made of Ansible playbooks.
  keywords: [{{ text(name) }}]
  # links:
  #   - {name: Documentation, url: URL}
  # maintainers:
  #   - {name: NAME, email: ADDRESS}
  maturity: alpha
  minKubeVersion: 1.29.0
  provider:
    name: The {{ name }} authors
  installModes:
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: true}
    - {type: AllNamespaces, supported: true}
  # What you write about a kind wins over what its CRD says. For example:
  # customresourcedefinitions:
  #   owned:
  #     - name: greetings.sample.example.com
  #       version: v1
  #       displayName: Friendly greeting
  #       resources:  # the kinds on the console's Resources tab
  #         - {kind: ConfigMap, version: v1}
