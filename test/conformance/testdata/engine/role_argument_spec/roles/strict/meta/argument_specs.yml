argument_specs:
  main:
    short_description: Needs a size
    options:
      size: {type: int, required: true}
      mode: {choices: [fast, slow], default: slow}
