{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (deepCopy .Values.serviceMonitor.labels) (include "muster.labels" (list $ "monitor") | fromYaml) | toJson }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
      app.kubernetes.io/instance: {{ .Release.Name }}
  endpoints:
    - {port: http, path: /metrics}
{{- end }}
