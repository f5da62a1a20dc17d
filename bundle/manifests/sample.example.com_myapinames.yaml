apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: myapinames.sample.example.com
spec:
  group: sample.example.com
  names:
    kind: Myapiname
    listKind: MyapinameList
    plural: myapinames
    singular: myapiname
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.repository_url
      name: Repository
      type: string
    - jsonPath: .spec.admin_user_id
      name: User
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
        description: A Java Pod that is given a repository and its credentials as
          arguments. A Pod's arguments cannot change, so an edit replaces the Pod.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              admin_user_id:
                description: Who signs in to it.
                title: Admin user ID
                type: string
              password:
                description: That user's password. Whoever may read this resource
                  or its Pod can see it.
                format: password
                type: string
              repository_url:
                description: Where the repository is.
                title: Repository URL
                type: string
            required:
            - repository_url
            - admin_user_id
            - password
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
