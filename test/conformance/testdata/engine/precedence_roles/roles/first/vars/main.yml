{v: first}
