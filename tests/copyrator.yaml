steps:
  - given:
      - {apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-a}}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, labels: {copy: $NAMESPACE}}
        data: {color: red}
    apply:
      apiVersion: sample.example.com/v1
      kind: Copyrator
      metadata: {name: $NAMESPACE}
      spec: {ruleType: configmap, sourceNamespace: $NAMESPACE, selector: {copy: $NAMESPACE}}
    expect:
      ConfigMap/$NAMESPACE-a/settings: {data: {color: red}}

  - name: the copies follow the original, and reach a new namespace
    edit:
      ConfigMap/settings: {data: {color: blue}}
    apply: {apiVersion: v1, kind: Namespace, metadata: {name: $NAMESPACE-b}}
    expect:
      ConfigMap/$NAMESPACE-a/settings: {data: {color: blue}}
      ConfigMap/$NAMESPACE-b/settings: {data: {color: blue}}

  - name: the finalizer removes them, and keeps the original
    delete: Copyrator/$NAMESPACE
    absent: [Copyrator/$NAMESPACE, ConfigMap/$NAMESPACE-a/settings]
    expect:
      ConfigMap/settings: {}
