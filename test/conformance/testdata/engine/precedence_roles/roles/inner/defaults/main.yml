{shared: inner}
