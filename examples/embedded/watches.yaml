# Each Namespace with this label gets a ConfigMap that counts its Secrets.
- group: ""
  version: v1
  kind: Namespace
  playbook: census.yml
  manageStatus: false
  selector:
    matchLabels: {example.com/census: "true"}
