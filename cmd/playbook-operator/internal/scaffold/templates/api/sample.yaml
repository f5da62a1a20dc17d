apiVersion: {{ group }}/{{ api.Version }}
kind: {{ text(api.Kind) }}
metadata:
  name: {{ singular }}-sample
spec:
  message: Hello from a playbook
