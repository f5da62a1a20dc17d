---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kopfexamples.sample.example.com
spec:
  group: sample.example.com
  names:
    kind: KopfExample
    listKind: KopfExampleList
    plural: kopfexamples
    singular: kopfexample
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Duration, type: string, jsonPath: .spec.duration}
        - {name: Sleep, type: string, jsonPath: .spec.sleep}
        - {name: Children, type: string, jsonPath: .status.children, priority: 1}
        - {name: Message, type: string, jsonPath: .status.message}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A busybox Pod that prints a field and sleeps. An edit replaces the Pod.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              default: {}
              properties:
                duration:
                  description: How long the Pod sleeps, such as 90 (seconds), 1m or 2h. The default is 1m.
                  x-kubernetes-int-or-string: true
                sleep:
                  description: How long the Pod sleeps, as text, which a form can show. It wins over duration.
                  type: string
                  minLength: 1
                field:
                  description: What the Pod prints.
                  type: string
                  default: default-value
            status:
              type: object
              properties:
                children:
                  description: The uid of the Pod.
                  type: array
                  items: {type: string}
                message:
                  description: A greeting from the operator.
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
