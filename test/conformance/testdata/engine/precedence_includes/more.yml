{a: file, b: file}
