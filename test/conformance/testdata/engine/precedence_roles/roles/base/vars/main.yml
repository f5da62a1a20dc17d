{v: base}
