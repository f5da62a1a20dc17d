# `make test` runs this with no cluster. `playbook-operator test --help` lists what a step can do.
steps:
  - apply: config/samples/{{ sample }}
    expect:
      ConfigMap/{% if api.ClusterScoped %}default/{% endif %}{{ singular }}-sample-{{ singular }}:
        data: {message: Hello from a playbook}
      {{ api.Kind }}/{{ singular }}-sample:
        status: {phase: Ready}

  - edit:
      {{ api.Kind }}/{{ singular }}-sample:
        spec: {message: Goodbye}
    expect:
      ConfigMap/{% if api.ClusterScoped %}default/{% endif %}{{ singular }}-sample-{{ singular }}:
        data: {message: Goodbye}
