argument_specs:
  main:
    options:
      width: {type: int}
      flag: {type: bool}
      ratio: {type: float}
      label: {type: str, required: true}
      other: {type: str, required: true}
      colour: {type: str, choices: [red, blue]}
      nums: {type: list, elements: int}
      picks: {type: list, elements: str, choices: [a, b]}
      m: {type: dict}
      l: {type: list}
      j: {type: json}
      size: {type: bytes}
      p: {type: path}
      d: {type: int, default: 4}
      sub:
        type: dict
        options:
          port: {type: int, required: true}
          mode: {choices: [x, y]}
        mutually_exclusive: [[port, mode]]
      subs:
        type: list
        elements: dict
        options:
          k: {type: int, required: true}
  rules:
    options:
      a: {type: str, aliases: [aa]}
      b: {type: str, no_log: true, choices: [q]}
      c: {type: str, required: true, default: x}
