---
# Which playbook or role runs for which kind. `playbook-operator create api` adds to this list.
- group: db.example.com
  version: v1
  kind: Database
  playbook: playbooks/database.yml
  ansibleVersion: "2.20"  # templates keep their types, and conditions must be booleans
  snakeCaseParameters: false  # the keys of nodeSelector are labels: keep their spelling
  readyStatus: true  # Ready once the run has succeeded and its children are ready
  prune: true  # delete the children that a run no longer wants
  watchReads: true  # run again when something that a run has read changes
  interruptWaits: true  # an edit ends a run that is only waiting
  mutate: {playbook: playbooks/database_mutate.yml}
  validate: {playbook: playbooks/database_validate.yml}
  convert: {playbook: playbooks/database_convert.yml}
- group: db.example.com
  version: v1
  kind: Backup
  playbook: playbooks/backup.yml
  ansibleVersion: "2.20"  # templates keep their types, and conditions must be booleans
  readyStatus: true  # Ready once the run has succeeded and its children are ready
  prune: true  # delete the children that a run no longer wants
  watchReads: true  # run again when something that a run has read changes
  interruptWaits: true  # an edit ends a run that is only waiting
