total: [0]
