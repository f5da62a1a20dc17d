---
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
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Repository, type: string, jsonPath: .spec.repository_url}
        - {name: User, type: string, jsonPath: .spec.admin_user_id}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A Java Pod that is given a repository and its credentials as arguments. A Pod's
            arguments cannot change, so an edit replaces the Pod.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [repository_url, admin_user_id, password]
              properties:
                repository_url:
                  title: Repository URL
                  description: Where the repository is.
                  type: string
                admin_user_id:
                  title: Admin user ID
                  description: Who signs in to it.
                  type: string
                password:
                  description: That user's password. Whoever may read this resource or its Pod can see it.
                  type: string
                  format: password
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
