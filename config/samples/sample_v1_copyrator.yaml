# Try it: kubectl label configmap NAME --namespace default sample.example.com/copy=true
apiVersion: sample.example.com/v1
kind: Copyrator
metadata:
  name: copyrator-sample
spec:
  ruleType: configmap
  sourceNamespace: default
  selector:
    sample.example.com/copy: "true"
