---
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
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Type, type: string, jsonPath: .spec.ruleType}
        - {name: Source, type: string, jsonPath: .spec.sourceNamespace}
        - {name: Copies, type: integer, jsonPath: .status.copies}
        - {name: Conflicts, type: integer, jsonPath: .status.conflicts}
        - {name: Refusals, type: integer, jsonPath: .status.refusals}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            Copies the matching ConfigMaps or Secrets of one namespace to all the others,
            and keeps the copies up to date. It never overwrites or deletes an object that
            it did not make. Whoever may create a Copyrator can read any labelled Secret.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [ruleType, sourceNamespace, selector]
              properties:
                ruleType:
                  description: The kind of object to copy.
                  type: string
                  enum: [configmap, secret]
                sourceNamespace:
                  description: The namespace that holds the originals.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                selector:
                  description: The labels that an original has.
                  type: object
                  minProperties: 1
                  maxProperties: 64
                  # Only real labels get in, so that none can read as two terms of a selector.
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?)?$
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^[-_./A-Za-z0-9]+$'))
                      message: each key must be the name of a label
            status:
              type: object
              properties:
                copies:
                  description: How many copies there are.
                  type: integer
                conflicts:
                  description: How many copies were not made, because another object has the name.
                  type: integer
                refusals:
                  description: How many copies the API server refused to write or remove, as a quota or a policy may.
                  type: integer
                message:
                  description: Names the first few of the refused copies.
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
