---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ api.Plural }}.{{ group }}
spec:
  group: {{ group }}
  names:
    kind: {{ text(api.Kind) }}
    listKind: {{ api.Kind }}List
    plural: {{ text(api.Plural) }}
    singular: {{ text(singular) }}
  scope: {% if api.ClusterScoped %}Cluster{% else %}Namespaced{% endif %}
  versions:
    - name: {{ api.Version }}
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Each {{ api.Kind }} is kept as its spec says by an Ansible playbook.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              # Any field is accepted. One that is listed here is also checked,
              # and gets a place in the OpenShift console's form.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                message:
                  description: The text to keep in a ConfigMap.
                  type: string
            status:
              type: object
              # This keeps what the playbook sets, and the operator's own playbook-operator/... fields.
              x-kubernetes-preserve-unknown-fields: true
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
