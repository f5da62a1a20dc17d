# One child and one write of the status, so that a small control plane can hold 100,000.
- group: bench.example.com
  version: v1
  kind: WebApp
  playbook: small-playbook.yml
  manageStatus: false
