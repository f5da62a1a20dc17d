apiGroups: [{{ group }}]
resources: [{{ api.Plural }}/finalizers]
verbs: [update]
