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
  - additionalPrinterColumns:
    - jsonPath: .spec.duration
      name: Duration
      type: string
    - jsonPath: .spec.sleep
      name: Sleep
      type: string
    - jsonPath: .status.children
      name: Children
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A busybox Pod that prints a field and sleeps. An edit replaces
          the Pod.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            default: {}
            properties:
              duration:
                description: How long the Pod sleeps, such as 90 (seconds), 1m or
                  2h. The default is 1m.
                x-kubernetes-int-or-string: true
              field:
                default: default-value
                description: What the Pod prints.
                type: string
              sleep:
                description: How long the Pod sleeps, as text, which a form can show.
                  It wins over duration.
                minLength: 1
                type: string
            type: object
          status:
            properties:
              children:
                description: The uid of the Pod.
                items:
                  type: string
                type: array
              conditions:
                description: How the last run of the playbook went, and whether what
                  it made is ready.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              message:
                description: A greeting from the operator.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              phase:
                description: Updating, Ready, Failed or Suspended.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
