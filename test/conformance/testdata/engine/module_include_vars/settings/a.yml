tree: {a: 1}
