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
    shortNames:
    - ads
    - ad
    singular: appdeployment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replica
      name: Replicas
      type: integer
    - jsonPath: .spec.image
      name: Image
      type: string
    - jsonPath: .spec.svcPort
      name: Port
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
        description: A Deployment and a Service, both named after this resource. Its
          labels are mirrored to the Deployment. A missing or zero value fails until
          the resource is edited. It never changes a Deployment or a Service that
          it did not make.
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
                type: string
              replica:
                description: The number of Pods, at least 1.
                format: int32
                minimum: 0
                title: Replicas
                type: integer
              svcPort:
                description: The port that the container listens on and the Service
                  exposes.
                format: int32
                maximum: 65535
                minimum: 0
                title: Service port
                type: integer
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
              deploymentName:
                description: The name of the Deployment.
                type: string
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                type: integer
              phase:
                description: Updating, Ready, Failed or Suspended.
                type: string
              serviceName:
                description: The name of the Service.
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
