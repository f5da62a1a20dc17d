# The webhooks' manifests name each other. These lines fill in those names, once they
# have their prefix and namespace.
- source: {kind: Deployment, name: controller-manager, fieldPath: spec.selector.matchLabels}
  targets:
    - select: {kind: Service, name: webhook}
      fieldPaths: [spec.selector]
- source: {kind: Service, name: webhook}
  targets:
    - select: {kind: Certificate, name: webhook}
      fieldPaths: [spec.dnsNames.0]
      options: {delimiter: ., index: 0}
    - select: {kind: CustomResourceDefinition, labelSelector: app.kubernetes.io/component=webhook}
      fieldPaths: [spec.conversion.webhook.clientConfig.service.name]
- source: {kind: Service, name: webhook, fieldPath: metadata.namespace}
  targets:
    - select: {kind: Certificate, name: webhook}
      fieldPaths: [spec.dnsNames.0]
      options: {delimiter: ., index: 1}
    - select: {kind: CustomResourceDefinition, labelSelector: app.kubernetes.io/component=webhook}
      fieldPaths: [spec.conversion.webhook.clientConfig.service.namespace]
    - select: {labelSelector: app.kubernetes.io/component=webhook}
      fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
      options: {delimiter: /, index: 0}
- source: {kind: Certificate, name: webhook}
  targets:
    - select: {labelSelector: app.kubernetes.io/component=webhook}
      fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
      options: {delimiter: /, index: 1}
- source: {kind: Issuer, name: webhook}
  targets:
    - select: {kind: Certificate, name: webhook}
      fieldPaths: [spec.issuerRef.name]
