argument_specs:
  main:
    options:
      label: {type: str, required: true}
      size: {type: int, default: 1}
