apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: demos.sample.example.com
spec:
  group: sample.example.com
  names:
    kind: Demo
    listKind: DemoList
    plural: demos
    singular: demo
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Target
      type: string
    - jsonPath: .spec.name
      name: Deployment
      type: string
    - jsonPath: .spec.size
      name: Size
      type: integer
    - jsonPath: .spec.image
      name: Image
      priority: 1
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
        description: A Namespace, and a Deployment in it. Deleting the Demo removes
          what it made, but never a Namespace that holds anything of anyone else's.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              image:
                description: The container image to run.
                minLength: 1
                type: string
              name:
                description: The name of the Deployment.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                title: Deployment name
                type: string
              namespace:
                description: The Namespace, which is made if it is missing. One that
                  exists must be the Demo's own, or have the label sample.example.com/allow-demos=true.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              size:
                default: 1
                description: The number of Pods.
                format: int32
                minimum: 0
                type: integer
            required:
            - namespace
            - name
            - image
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
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              phase:
                description: Updating, Ready, Failed or Suspended.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
