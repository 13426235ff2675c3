{{- $workloads := include "muster.workloads" . | fromJson }}
# Bind it with a RoleBinding, in each namespace where someone works.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "muster.clusterMetadata" (list $ "user") }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, update, patch, delete]}
  {{- range $group, $resources := $workloads }}
  - {apiGroups: [{{ quote $group }}], resources: {{ toJson $resources }}, verbs: [get, list, watch, create, update, patch, delete]}
  {{- end }}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create]}
  - {apiGroups: [muster.dev], resources: [standings, namespaceusages, reservations], verbs: [get, list, watch]}
---
# Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "muster.clusterMetadata" (list $ "admin") }}
rules:
  # Only the admission policies know this verb.
  - {apiGroups: [muster.dev], resources: [queues], verbs: [administer]}
  - {apiGroups: [muster.dev], resources: [queues, reservations, resourceclasses], verbs: [create, update, patch, delete]}
  - {apiGroups: [muster.dev], resources: [gpunodes], verbs: [patch]}
  # Acting on jobs.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  {{- range $group, $resources := $workloads }}
  - {apiGroups: [{{ quote $group }}], resources: {{ toJson $resources }}, verbs: [get, list, watch, patch]}
  {{- end }}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create]}
  # All else that the commands read. The scheduler's settings are in a ConfigMap.
  - {apiGroups: [""], resources: [nodes, namespaces, podtemplates, persistentvolumes, persistentvolumeclaims], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}
  - apiGroups:
      [muster.dev, policy, storage.k8s.io, resource.k8s.io, metrics.k8s.io, scheduling.k8s.io, scheduling.volcano.sh,
       topology.volcano.sh, scheduling.x-k8s.io, scheduling.sigs.k8s.io, scheduling.run.ai, trainer.kubeflow.org,
       autoscaling.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
{{- if not .Values.dryRun }}
---
# What users read has to be written.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "muster.clusterMetadata" (list $ "standings") }}
rules:
  - {apiGroups: [muster.dev], resources: [standings], verbs: [list, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "muster.clusterMetadata" (list $ "standings") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-standings}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- end }}
