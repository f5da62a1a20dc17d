{d: second-a, shared: second}
