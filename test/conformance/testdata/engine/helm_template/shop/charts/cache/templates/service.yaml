apiVersion: v1
kind: Service
metadata:
  name: {{ .Chart.Name }}
  labels: {tier: {{ .Values.global.tier }}}
spec:
  ports: [{port: {{ .Values.port }}}]
