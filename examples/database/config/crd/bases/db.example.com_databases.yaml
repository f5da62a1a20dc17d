---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.db.example.com
spec:
  group: db.example.com
  names:
    kind: Database
    listKind: DatabaseList
    plural: databases
    singular: database
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Version, type: integer, jsonPath: .spec.version}
        - {name: Storage, type: string, jsonPath: .spec.storageSize}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A PostgreSQL server, with its volume, password and certificate.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                # The children's names start with this one.
                name: {type: string, maxLength: 40, pattern: '^[a-z]([-a-z0-9]*[a-z0-9])?$'}
            spec:
              type: object
              default: {}
              properties:
                version:
                  description: PostgreSQL's major version. Raising it stops the server for an upgrade.
                  type: integer
                  enum: [15, 16, 17]
                  default: 17
                databaseName:
                  description: The database to create. By default it is named after this resource.
                  type: string
                  pattern: ^[a-z][a-z0-9_]{0,62}$
                nodeSelector:
                  description: The labels of the nodes that the server may run on.
                  type: object
                  additionalProperties: {type: string}
                storageSize:
                  description: The size of the volume, which can grow but not shrink.
                  type: string
                  pattern: ^[1-9][0-9]{0,5}[MGT]i$
                  default: 1Gi
                poolerReplicas:
                  description: The number of PgBouncer Pods. Without it, there is no pooler.
                  type: integer
                  minimum: 1
            status:
              type: object
              # This keeps what the playbook sets, and the operator's own playbook-operator/... fields.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                host:
                  description: Where to connect, on port 5432. It is the pooler, if there is one.
                  type: string
                secretName:
                  description: The Secret with the password of the user postgres.
                  type: string
                phase:
                  description: Updating, Ready, Failed or Suspended.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: How the last run of the playbook went, and whether what it made is ready.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
    - name: v2
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Version, type: integer, jsonPath: .spec.version}
        - {name: Storage, type: string, jsonPath: .spec.storage.size}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A PostgreSQL server, with its volume, password and certificate.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                # The children's names start with this one.
                name: {type: string, maxLength: 40, pattern: '^[a-z]([-a-z0-9]*[a-z0-9])?$'}
            spec:
              type: object
              default: {}
              properties:
                version:
                  description: PostgreSQL's major version. Raising it stops the server for an upgrade.
                  type: integer
                  enum: [15, 16, 17]
                  default: 17
                databaseName:
                  description: The database to create. By default it is named after this resource.
                  type: string
                  pattern: ^[a-z][a-z0-9_]{0,62}$
                nodeSelector:
                  description: The labels of the nodes that the server may run on.
                  type: object
                  additionalProperties: {type: string}
                storage:
                  description: The volume that holds the data.
                  type: object
                  default: {}
                  properties:
                    size:
                      description: The size of the volume, which can grow but not shrink.
                      type: string
                      pattern: ^[1-9][0-9]{0,5}[MGT]i$
                      default: 1Gi
                pooler:
                  description: PgBouncer, in front of the server. Without it, there is none.
                  type: object
                  properties:
                    replicas:
                      description: The number of Pods.
                      type: integer
                      minimum: 1
                      default: 1
            status:
              type: object
              # This keeps what the playbook sets, and the operator's own playbook-operator/... fields.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                host:
                  description: Where to connect, on port 5432. It is the pooler, if there is one.
                  type: string
                secretName:
                  description: The Secret with the password of the user postgres.
                  type: string
                phase:
                  description: Updating, Ready, Failed or Suspended.
                  type: string
                observedGeneration:
                  description: The generation that this status describes.
                  type: integer
                  format: int64
                conditions:
                  description: How the last run of the playbook went, and whether what it made is ready.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
