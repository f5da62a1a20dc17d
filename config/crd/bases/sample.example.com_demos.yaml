---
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
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Target, type: string, jsonPath: .spec.namespace}
        - {name: Deployment, type: string, jsonPath: .spec.name}
        - {name: Size, type: integer, jsonPath: .spec.size}
        - {name: Image, type: string, jsonPath: .spec.image, priority: 1}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A Namespace, and a Deployment in it. Deleting the Demo removes what it made,
            but never a Namespace that holds anything of anyone else's.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [namespace, name, image]
              properties:
                namespace:
                  description: >-
                    The Namespace, which is made if it is missing. One that exists must be the
                    Demo's own, or have the label sample.example.com/allow-demos=true.
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                name:
                  title: Deployment name
                  description: The name of the Deployment.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                image:
                  description: The container image to run.
                  type: string
                  minLength: 1
                size:
                  description: The number of Pods.
                  type: integer
                  format: int32
                  minimum: 0
                  default: 1
            status:
              type: object
              properties:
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
