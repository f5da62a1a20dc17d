{a: all, b: all}
