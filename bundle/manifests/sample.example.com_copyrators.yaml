apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: copyrators.sample.example.com
spec:
  group: sample.example.com
  names:
    kind: Copyrator
    listKind: CopyratorList
    plural: copyrators
    singular: copyrator
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.ruleType
      name: Type
      type: string
    - jsonPath: .spec.sourceNamespace
      name: Source
      type: string
    - jsonPath: .status.copies
      name: Copies
      type: integer
    - jsonPath: .status.conflicts
      name: Conflicts
      type: integer
    - jsonPath: .status.refusals
      name: Refusals
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Copies the matching ConfigMaps or Secrets of one namespace to
          all the others, and keeps the copies up to date. It never overwrites or
          deletes an object that it did not make. Whoever may create a Copyrator can
          read any labelled Secret.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              ruleType:
                description: The kind of object to copy.
                enum:
                - configmap
                - secret
                type: string
              selector:
                additionalProperties:
                  maxLength: 63
                  pattern: ^([A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?)?$
                  type: string
                description: The labels that an original has.
                maxProperties: 64
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: each key must be the name of a label
                  rule: self.all(key, key.matches('^[-_./A-Za-z0-9]+$'))
              sourceNamespace:
                description: The namespace that holds the originals.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
            required:
            - ruleType
            - sourceNamespace
            - selector
            type: object
          status:
            properties:
              conditions:
                description: How the last run of the playbook went, and whether what
                  it made is ready.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              conflicts:
                description: How many copies were not made, because another object
                  has the name.
                type: integer
              copies:
                description: How many copies there are.
                type: integer
              message:
                description: Names the first few of the refused copies.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              phase:
                description: Updating, Ready, Failed or Suspended.
                type: string
              refusals:
                description: How many copies the API server refused to write or remove,
                  as a quota or a policy may.
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
