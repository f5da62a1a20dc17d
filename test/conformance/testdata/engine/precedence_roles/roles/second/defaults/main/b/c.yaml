{d: second-c}
