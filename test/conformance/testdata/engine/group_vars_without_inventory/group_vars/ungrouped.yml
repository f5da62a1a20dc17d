{c: ungrouped}
