apiGroups: [""]
resources: [configmaps]
verbs: [get, list, watch, create, update, patch, delete]
