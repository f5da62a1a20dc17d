tree: {b: 2}
