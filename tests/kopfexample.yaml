steps:
  - apply: config/samples/sample_v1_kopfexample.yaml
    expect:
      KopfExample/kopfexample-sample: {status: {message: "Hello, kopfexample-sample!"}}

  - name: an edit replaces the Pod, and its text stays text
    edit:
      KopfExample/kopfexample-sample: {spec: {field: "{{ 6 * 7 }}"}}
    expect:
      Pod/kopfexample-sample-busybox:
        spec:
          containers: [{env: [{name: FIELD, value: "{{ 6 * 7 }}"}]}]
