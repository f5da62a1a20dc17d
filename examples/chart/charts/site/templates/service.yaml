{{- if .Values.expose }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
spec:
  selector: {{- include "site.labels" . | nindent 4 }}
  ports: [{port: 80, targetPort: 8080}]
{{- end }}
