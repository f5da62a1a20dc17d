---
# These two are built into playbook-operator, and are listed for editors and
# ansible-lint. To install others, see the Dockerfile.
collections:
  - name: kubernetes.core
  - name: operator_sdk.util
