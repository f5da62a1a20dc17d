name: a Database is backed up, on any cluster
steps:
  - apply: [config/samples/db_v1_database.yaml, config/samples/db_v1_backup.yaml]
  - ready: [PersistentVolumeClaim/web-shop, StatefulSet/web-shop, Deployment/web-shop-pooler]
  - ready: [Job/before-upgrade-*, PersistentVolumeClaim/before-upgrade-*]
    expect:
      Database/web-shop: {status: {phase: Ready}}
      Backup/before-upgrade: {status: {phase: Ready}}
    idempotent: false
---
name: a Backup waits for its Database, and is made once
realWorkloads: false  # it looks at what holds before they are ready
steps:
  - apply: [config/samples/db_v1_backup.yaml, config/samples/db_v1_database.yaml]
    absent: Job/*
    expect:
      Backup/before-upgrade:
        status:
          conditions: [{type: Ready, reason: WaitingForDatabase}]

  - ready: [PersistentVolumeClaim/web-shop, StatefulSet/web-shop, Deployment/web-shop-pooler]
    expect:
      Job/before-upgrade-*: {}
      Backup/before-upgrade:
        status:
          conditions: [{type: Ready, reason: Dumping}]

  - ready: [Job/before-upgrade-*, PersistentVolumeClaim/before-upgrade-*]
    expect:
      Backup/before-upgrade:
        status: {phase: Ready, claimName: {$contains: before-upgrade-}}
    # The run that finds the Backup done is the first that does not want the Job.
    idempotent: false

  - advance: 1d
    absent: Job/before-upgrade-*
    expect:
      PersistentVolumeClaim/before-upgrade-*: {}
---
name: a Backup that has failed is not tried again
realWorkloads: false  # it makes a Job fail
steps:
  - given:
      apiVersion: db.example.com/v1
      kind: Database
      metadata: {name: web-shop}
      spec: {version: 16, storageSize: 2Gi}
      status: {phase: Ready}
    apply: config/samples/db_v1_backup.yaml

  - edit:
      Job/before-upgrade-*:
        status:
          startTime: 2026-01-01T00:00:00Z
          failed: 1
          conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]
    failed: Create another Backup to try again
    expect:
      Backup/before-upgrade: {status: {phase: Failed}}
