{d: base, base_only: base}
