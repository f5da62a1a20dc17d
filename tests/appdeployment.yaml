steps:
  - apply: config/samples/sample_v1_appdeployment.yaml
    expect:
      Deployment/appdeployment-sample:
        metadata: {labels: {team: web}}
        spec: {replicas: 2}
      Service/appdeployment-sample: {spec: {ports: [{port: 8080}]}}
    snapshot: appdeployment

  - ready: Deployment/appdeployment-sample
    expect:
      AppDeployment/appdeployment-sample: {status: {phase: Ready}}

  - name: a label that is removed goes from the Deployment too
    edit:
      AppDeployment/appdeployment-sample: {metadata: {labels: {team: null}}}
    expect:
      Deployment/appdeployment-sample: {metadata: {labels: {team: null}}}

  - name: a child that is deleted comes back
    delete: Service/appdeployment-sample
    expect:
      Service/appdeployment-sample: {}
