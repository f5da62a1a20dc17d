apiGroups: [{{ group }}]
resources: [{{ text(api.Plural) }}]
verbs: [get, list, watch, patch]
