argument_specs:
  Named after its spec:
    options:
      size: {type: int, required: true}
  other:
    options:
      tier: {choices: [small, large]}
