apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sites.web.example.com
spec:
  group: web.example.com
  names: {kind: Site, plural: sites}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            # Only the values that are listed here reach the chart.
            spec:
              type: object
              default: {}
              properties:
                page: {type: string}
                replicas: {type: integer, minimum: 0}
                expose: {type: boolean}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
