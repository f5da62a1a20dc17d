env: {RELATED_IMAGE_IBMJAVA: docker.io/library/ibmjava:8-sdk}
steps:
  - apply: config/samples/sample_v1_myapiname.yaml
    expect:
      Pod/myapiname-sample-ibmjava:
        spec:
          containers:
            - image: docker.io/library/ibmjava:8-sdk
              args: [https://git.example.com/team/app.git, admin, change-me]

  - ready: Pod/myapiname-sample-ibmjava
    expect:
      Myapiname/myapiname-sample: {status: {phase: Ready}}
