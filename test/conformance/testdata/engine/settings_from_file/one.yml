conf: {one: 1}
