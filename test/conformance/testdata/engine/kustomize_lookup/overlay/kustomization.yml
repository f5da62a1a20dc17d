resources: [../base]
namePrefix: x-
images: [{name: web, newTag: "2"}]
patches:
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy, args: ['{{ 6 * 7 }}']}]}}}}"
