kept: 1
