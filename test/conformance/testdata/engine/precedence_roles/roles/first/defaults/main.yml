{d: first, shared: first}
