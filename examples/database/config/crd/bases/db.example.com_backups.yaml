---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.db.example.com
spec:
  group: db.example.com
  names:
    kind: Backup
    listKind: BackupList
    plural: backups
    singular: backup
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Database, type: string, jsonPath: .spec.database}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One dump of a Database, on a volume of its own.
          type: object
          required: [spec]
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
              required: [database]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: A Backup cannot be edited. Create another.}
              properties:
                database:
                  description: The name of a Database in this namespace.
                  type: string
                  pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
            status:
              type: object
              # This keeps what the playbook sets, and the operator's own playbook-operator/... fields.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                completionTime:
                  description: When the dump was finished.
                  type: string
                  format: date-time
                claimName:
                  description: The PersistentVolumeClaim that holds dump.sql.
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
