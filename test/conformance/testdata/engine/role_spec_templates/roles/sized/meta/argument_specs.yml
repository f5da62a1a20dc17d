argument_specs:
  main:
    options:
      replicas: {type: int, default: "{{ usual_replicas }}"}
      tier: {type: str, choices: "{{ tiers }}"}
