{{- if include "muster.hasAgent" . }}
{{- $self := list $ "agent" }}
{{ include "muster.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "muster.clusterMetadata" $self }}
rules:
  - {apiGroups: [muster.dev], resources: [gpunodes], verbs: [list, watch, create, patch]}
  - {apiGroups: [muster.dev], resources: [gpunodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  {{- if .Values.agent.readPodLogs }}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
---
{{ include "muster.agents" (list $ (include "muster.nvidiaAgent" $ | fromJson) "agent") }}
{{- if (.Values.agent.amd).enabled }}
---
{{ include "muster.agents" (list $ (include "muster.amdAgent" $ | fromJson) "agent-amd") }}
{{- end }}
{{- end }}
