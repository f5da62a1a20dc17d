steps:
  - apply: config/samples/site.yaml
    expect:
      ConfigMap/hello: {data: {index.html: <h1>Hello</h1>}}
      Deployment/hello: {spec: {replicas: 2}}
      Service/hello: {}

  - name: what the chart no longer renders is pruned
    edit:
      Site/hello: {spec: {expose: false}}
    ready: Deployment/hello
    absent: Service/hello
    expect:
      Site/hello: {status: {phase: Ready}}
