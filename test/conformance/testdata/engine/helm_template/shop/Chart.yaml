apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.16.0-0"
dependencies:
  - {name: cache, version: 0.1.0, alias: store, condition: store.enabled}
  - {name: common, version: 0.1.0}
