{a: role, b: role, c: role}
