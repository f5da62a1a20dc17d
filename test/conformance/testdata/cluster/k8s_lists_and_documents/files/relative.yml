kind: ConfigMap
metadata: {name: relative}
