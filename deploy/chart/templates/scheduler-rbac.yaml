{{- $self := list $ "scheduler" }}
{{ include "muster.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "muster.clusterMetadata" $self }}
rules:
  {{- $watched := dict
    "" "pods, podtemplates, nodes, namespaces, persistentvolumes, persistentvolumeclaims"
    "apiextensions.k8s.io" "customresourcedefinitions"
    "autoscaling.x-k8s.io" "provisioningrequests"
    "batch" "jobs"
    "apps" "statefulsets"
    "policy" "poddisruptionbudgets"
    "storage.k8s.io" "storageclasses, csinodes, csidrivers, csistoragecapacities"
    "resource.k8s.io" "resourceslices, deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates"
    "muster.dev" "queues, reservations, resourceclasses, gpunodes, histories, usagerecords"
    "scheduling.k8s.io" "priorityclasses, podgroups, compositepodgroups, workloads"
    "scheduling.volcano.sh" "podgroups, queues"
    "topology.volcano.sh" "hypernodes"
    "batch.volcano.sh" "jobs"
    "scheduling.x-k8s.io" "podgroups, elasticquotas"
    "scheduling.sigs.k8s.io" "podgroups, elasticquotas"
    "scheduling.run.ai" "podgroups, queues"
    "kubeflow.org" "tfjobs, pytorchjobs, mpijobs, xgboostjobs, paddlejobs, jaxjobs"
    "trainer.kubeflow.org" "trainjobs"
    "jobset.x-k8s.io" "jobsets"
    "leaderworkerset.x-k8s.io" "leaderworkersets"
    "disaggregatedset.x-k8s.io" "disaggregatedsets"
    "ray.io" "rayclusters, rayjobs"
    "sparkoperator.k8s.io" "sparkapplications" }}
  {{- range $group, $resources := $watched }}
  - {apiGroups: [{{ quote $group }}], resources: [{{ $resources }}], verbs: [list, watch]}
  {{- end }}
  {{- range .Values.config.kinds }}
  - {apiGroups: [{{ splitList "/" .apiVersion | first | quote }}], resources: [{{ quote .plural }}], verbs: [list, watch]}
  {{- end }}
  - {apiGroups: [metrics.k8s.io], resources: [nodes, pods], verbs: [list]}
  # To ask who may see the dashboard. Neither is stored.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- if not .Values.dryRun }}

  # Binding and evicting. Each patch is computed from a fresh `get`.
  - {apiGroups: [""], resources: [pods], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods/binding, pods/eviction, events], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [get, patch]}
  # Only the admission policy knows this verb. It lets a Binding carry `muster.dev/gpus`.
  - {apiGroups: [muster.dev], resources: [gpunodes], verbs: [assign]}
  {{- if or (hasKey (dig "holds" dict .Values.config) "taintNodes") (hasKey .Values.config "autoscaler") }}
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
  {{- end }}

  # Suspending a job in order to requeue it. Without these, its pods are evicted.
  {{- range $group, $resources := dict
    "batch" "jobs"
    "kubeflow.org" "tfjobs, pytorchjobs, mpijobs, xgboostjobs, paddlejobs, jaxjobs"
    "trainer.kubeflow.org" "trainjobs"
    "jobset.x-k8s.io" "jobsets"
    "ray.io" "rayclusters, rayjobs"
    "sparkoperator.k8s.io" "sparkapplications" }}
  - {apiGroups: [{{ $group }}], resources: [{{ $resources }}], verbs: [get, patch]}
  {{- end }}
  {{- range .Values.config.kinds }}
  - {apiGroups: [{{ splitList "/" .apiVersion | first | quote }}], resources: [{{ quote .plural }}], verbs: [get, patch]}
  {{- end }}

  # Keeping what it has learnt of run times.
  - {apiGroups: [muster.dev], resources: [histories], verbs: [get, create, patch]}

  # Allocating devices, and withholding quarantined ones.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, create, patch, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [patch]}
  - {apiGroups: [resource.k8s.io], resources: [devicetaintrules], verbs: [create, delete]}

  # Usage, and its copies in namespaces.
  - {apiGroups: [muster.dev], resources: [usagerecords], verbs: [create, patch, delete]}
  - {apiGroups: [muster.dev], resources: [namespaceusages], verbs: [create, patch]}

  # Statuses.
  {{- range $group, $resources := dict
    "muster.dev" (list "queues" "reservations")
    "scheduling.k8s.io" (list "podgroups")
    "scheduling.volcano.sh" (list "queues")
    "scheduling.x-k8s.io" (list "podgroups" "elasticquotas")
    "scheduling.run.ai" (list "podgroups") }}
  - {apiGroups: [{{ $group }}], resources: [{{ join ", " $resources }}], verbs: [get]}
  - {apiGroups: [{{ $group }}], resources: [{{ join "/status, " $resources }}/status], verbs: [patch]}
  {{- end }}
  - {apiGroups: [scheduling.run.ai], resources: [queues], verbs: [get]}
  # These have no status subresource.
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, patch]}
  - {apiGroups: [scheduling.sigs.k8s.io], resources: [podgroups, elasticquotas], verbs: [get, patch]}
  {{- if .Values.webhook.enabled }}

  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [create]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get]}
  # To read the user of a new object's owner.
  {{- range $group, $resources := include "muster.workloads" . | fromJson }}
  - {apiGroups: [{{ quote $group }}], resources: {{ toJson $resources }}, verbs: [get]}
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [{{ .Release.Name }}-webhook]
    verbs: [get, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "muster.metadata" $self }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Release.Name }}]
    verbs: [get, list, watch, update]
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ .Release.Name }}-settings], verbs: [patch]}
  {{- if hasKey .Values.config "autoscaler" }}
  # Requests for nodes. With `autoscaler: none`, what is left of them is deleted.
  - {apiGroups: [""], resources: [podtemplates], verbs: [create, deletecollection]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests], verbs: [create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [{{ if eq .Values.config.autoscaler "karpenter" }}create, {{ end }}deletecollection]}
  {{- end }}
  {{- if .Values.webhook.enabled }}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ .Release.Name }}-webhook], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "muster.metadata" $self }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
  {{- end }}
