apiGroups: [{{ group }}]
resources: [{{ api.Plural }}/status]
verbs: [get, patch, update]
