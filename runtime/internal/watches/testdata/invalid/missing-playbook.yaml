# 5: there is no playbook at ... did you mean 'playbook.yml'?
- group: example.com
  version: v1
  kind: App
  playbook: playbook.yaml
