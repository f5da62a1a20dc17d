kind: ConfigMap
metadata: {name: fetched}
