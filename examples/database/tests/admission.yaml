name: version 2 is converted, and a name cannot change
steps:
  - apply: config/samples/db_v2_database.yaml
    expect:
      Database/blog: {spec: {storageSize: 5Gi, poolerReplicas: 1, databaseName: blog}}

  - edit:
      Database/blog: {spec: {databaseName: other}}
    denied: spec.databaseName cannot change
---
name: someone else's objects are left alone
steps:
  - given: {apiVersion: v1, kind: Secret, metadata: {name: web-shop-password}, stringData: {password: theirs}}
    apply: config/samples/db_v1_database.yaml
    failed: Secret web-shop-password was not made by this Database
    absent: StatefulSet/*
    expect:
      Secret/web-shop-password: {stringData: {password: theirs}}
