own: default
