{{- if eq .Values.greeting "bye" }}{{ fail "that is no greeting" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  values: {{ omit .Values "store" "common" "global" "note" | toJson | quote }}
  note: {{ tpl .Values.note . | quote }}
  motd: {{ .Files.Get "files/motd.txt" | quote }}
  found: {{ lookup "v1" "Namespace" "" "default" | toJson | quote }}
  address: {{ getHostByName "localhost" | quote }}
  apps: {{ .Capabilities.APIVersions.Has "apps/v1" | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
