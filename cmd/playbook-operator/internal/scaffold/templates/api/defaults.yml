module_defaults:
  # A field that a definition no longer has is removed from its object. So each object
  # gets one task, and a task that changes only a part of one says `apply: false`.
  kubernetes.core.k8s: {apply: true}
