{{- if include "muster.hasWebhook" . }}
{{- $self := list $ "webhook" }}
# The scheduler fills this in, with its certificate and its names. It is here so that it goes with the release.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "muster.clusterMetadata" $self }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" $self }}
spec:
  selector: {{- include "muster.selector" (list $ "scheduler") | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
{{- end }}
