apiVersion: sample.example.com/v1
kind: KopfExample
metadata:
  name: kopfexample-sample
spec:
  sleep: 1h
  field: Hello from a playbook
