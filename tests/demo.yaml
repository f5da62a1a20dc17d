steps:
  - apply:
      apiVersion: sample.example.com/v1
      kind: Demo
      metadata: {name: demo}
      spec: {namespace: $NAMESPACE-demo, name: web, image: docker.io/nginxinc/nginx-unprivileged:1.27, size: 2}
    expect:
      Deployment/$NAMESPACE-demo/web: {spec: {replicas: 2}}

  - name: an edit that is refused removes nothing
    edit:
      Demo/demo: {spec: {namespace: kube-system}}
    failed: Namespace kube-system is not open to this Demo
    expect:
      Deployment/$NAMESPACE-demo/web: {}

  - name: the finalizer reaches into the other namespace
    delete: Demo/demo
    absent: [Demo/demo, Deployment/$NAMESPACE-demo/web, Namespace/$NAMESPACE-demo]
