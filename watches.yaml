---
- group: sample.example.com
  version: v1
  kind: Myapiname
  playbook: playbooks/myapiname.yml
  readyStatus: true  # adds the Ready condition and the phase, which follow the Pod's
  interruptWaits: true  # an edit does not queue behind the wait for an old Pod to go

- group: sample.example.com
  version: v1
  kind: KopfExample
  playbook: playbooks/kopfexample.yml
  readyStatus: true
  interruptWaits: true
  timeout: 5m

- group: sample.example.com
  version: v1
  kind: Demo
  playbook: playbooks/demo.yml
  readyStatus: true
  watchClusterScopedResources: true  # bring back a deleted Namespace too
  finalizer:
    name: sample.example.com/finalizer
    vars: {deleting: true}

- group: sample.example.com
  version: v1
  kind: AppDeployment
  playbook: playbooks/appdeployment.yml
  readyStatus: true
  trackChanges: true  # a label change starts a run, which is told the diff

- group: sample.example.com
  version: v1
  kind: Copyrator
  playbook: playbooks/copyrator.yml
  readyStatus: true
  watchReads: true  # run again when an original changes or a namespace appears
  reconcilePeriod: 10m  # try the refused copies again
  snakeCaseParameters: false  # the selector's keys are labels: keep their spelling
  finalizer:
    name: sample.example.com/finalizer
    vars: {deleting: true}
