---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appdeployments.sample.example.com
spec:
  group: sample.example.com
  names:
    kind: AppDeployment
    listKind: AppDeploymentList
    plural: appdeployments
    singular: appdeployment
    shortNames: [ads, ad]
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Replicas, type: integer, jsonPath: .spec.replica}
        - {name: Image, type: string, jsonPath: .spec.image}
        - {name: Port, type: integer, jsonPath: .spec.svcPort}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A Deployment and a Service, both named after this resource. Its labels are
            mirrored to the Deployment. A missing or zero value fails until the resource is
            edited. It never changes a Deployment or a Service that it did not make.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              # Nothing is required here, so that the playbook can show fail_permanently.
              properties:
                replica:
                  title: Replicas
                  description: The number of Pods, at least 1.
                  type: integer
                  format: int32
                  minimum: 0
                image:
                  description: The container image to run.
                  type: string
                svcPort:
                  title: Service port
                  description: The port that the container listens on and the Service exposes.
                  type: integer
                  format: int32
                  minimum: 0
                  maximum: 65535
            status:
              type: object
              # This keeps the copy of what trackChanges stores.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                deploymentName:
                  description: The name of the Deployment.
                  type: string
                serviceName:
                  description: The name of the Service.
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
