{b: host}
