replicas: 1
greeting: hi
note: "{{ .Release.Name }} of {{ .Chart.Name }}"
dropped: here
global: {tier: gold}
store: {enabled: true}
