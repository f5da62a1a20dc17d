dependencies:
  - {role: base, own: param}
