name: a Database from its creation to its deletion
realWorkloads: false  # it looks at what holds before they are ready
steps:
  - name: create it
    apply: config/samples/db_v1_database.yaml
    expect:
      Database/web-shop:
        spec: {databaseName: web_shop}
        status: {phase: Updating, host: web-shop-pooler.$NAMESPACE.svc}
      Secret/web-shop-password:
        stringData: {password: {$matches: "^[A-Za-z0-9]{32}$"}}
      Secret/web-shop-tls: {type: kubernetes.io/tls}
      Deployment/web-shop-pooler: {spec: {replicas: 2}}

  - name: it is ready when its children are
    ready: [PersistentVolumeClaim/web-shop, StatefulSet/web-shop, Deployment/web-shop-pooler]
    expect:
      Database/web-shop: {status: {phase: Ready}}

  - name: a child that is changed by hand is put back
    edit:
      Deployment/web-shop-pooler: {spec: {replicas: 9}}
    expect:
      Deployment/web-shop-pooler: {spec: {replicas: 2}}

  - name: a pooler that is not wanted is pruned
    edit:
      Database/web-shop: {spec: {poolerReplicas: null}}
    absent: [Deployment/web-shop-pooler, Service/web-shop-pooler]
    expect:
      Database/web-shop: {status: {phase: Ready, host: web-shop.$NAMESPACE.svc}}

  - name: the volume cannot shrink
    edit:
      Database/web-shop: {spec: {storageSize: 1Gi}}
    denied: cannot shrink from 2Gi to 1Gi

  - name: an upgrade stops the server first
    edit:
      Database/web-shop: {spec: {version: 17}}
    warning: The server is stopped
    expect:
      StatefulSet/web-shop: {spec: {replicas: 0}}
      Job/web-shop-upgrade-17-*: {}
      Database/web-shop:
        status:
          conditions: [{type: Ready, status: "False", reason: Upgrading}]

  - name: and starts the new version once the data is copied
    ready: Job/web-shop-upgrade-17-*
    absent: Job/web-shop-upgrade-17-*
    expect:
      StatefulSet/web-shop:
        spec:
          replicas: 1
          template:
            spec:
              containers: [{name: postgres, image: docker.io/library/postgres:17}]

  - ready: StatefulSet/web-shop
    expect:
      Database/web-shop: {status: {phase: Ready}}

  - name: there is no way back
    edit:
      Database/web-shop: {spec: {version: 16}}
    denied: written by version 17

  - delete: Database/web-shop
    absent: [StatefulSet/web-shop, Secret/*]
