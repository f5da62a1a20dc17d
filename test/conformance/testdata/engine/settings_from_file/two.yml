conf: {two: 2}
