{a: default, e: default}
