apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "site.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "site.labels" . | nindent 8 }}
    spec:
      containers:
        - name: nginx
          image: {{ .Values.image }}
          volumeMounts: [{name: page, mountPath: /usr/share/nginx/html}]
      volumes:
        - name: page
          configMap: {name: {{ .Release.Name | quote }}}
