{{/* These take (list $ COMPONENT). */}}
{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "muster.labels" -}}
{{ include "muster.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* The scheduler's objects have the release's name. */}}
{{- define "muster.name" -}}
{{ (first .).Release.Name }}{{ if ne (last .) "scheduler" }}-{{ last . }}{{ end }}
{{- end }}

{{- define "muster.clusterMetadata" -}}
metadata:
  name: {{ include "muster.name" . }}
  labels: {{- include "muster.labels" . | nindent 4 }}
{{- end }}

{{- define "muster.metadata" -}}
{{ include "muster.clusterMetadata" . }}
  namespace: {{ (first .).Release.Namespace }}
{{- end }}

{{/* A service account, bound to the ClusterRole of its name. */}}
{{- define "muster.account" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "muster.metadata" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "muster.clusterMetadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "muster.name" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "muster.name" . }}, namespace: {{ (first .).Release.Namespace }}}
{{- end }}

{{/* Takes a component's values. Each field of theirs replaces ours whole, and null removes it. */}}
{{- define "muster.securityContext" -}}
{{- $given := .securityContext | default dict }}
{{- $user := ternary 0 65532 (eq (toString .readKubeletSocket) "true") }}
{{- if not (kindIs "invalid" $given.runAsUser) }}{{ $user = int64 $given.runAsUser }}{{ end }}
{{- $context := dict
  "runAsNonRoot" (ne (int64 $user) 0)
  "runAsUser" $user
  "runAsGroup" 65532
  "readOnlyRootFilesystem" true
  "allowPrivilegeEscalation" (eq (toString $given.privileged) "true")
  "capabilities" (dict "drop" (list "ALL"))
  "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- range $key, $value := $given }}
{{- $_ := set $context $key $value }}
{{- if kindIs "invalid" $value }}{{ $_ := unset $context $key }}{{ end }}
{{- end }}
{{- toJson $context }}
{{- end }}

{{/*
A pod template up to its one container's arguments, which the caller goes on from.
Takes (list $ COMPONENT), or (list $ VALUES COMPONENT) to use those values in place of the component's own.
*/}}
{{- define "muster.pod" -}}
{{- $root := first . }}
{{- $values := ternary (index . 1) (get $root.Values (last .)) (eq (len .) 3) -}}
metadata:
  labels: {{- include "muster.labels" . | nindent 4 }}
  {{- $annotations := deepCopy $values.podAnnotations }}
  {{- $readAtStart := pick $root.Values.config "kinds" "accelerators" }}
  {{- if and (eq (last .) "scheduler") $readAtStart }}
  {{- /* The scheduler reads these only as it starts, so a change must replace its pods. */}}
  {{- $_ := set $annotations "muster.dev/kinds-checksum" (toJson $readAtStart | sha256sum) }}
  {{- end }}
  annotations: {{ toJson $annotations }}
spec:
  serviceAccountName: {{ $values.account | default (include "muster.name" .) }}
  priorityClassName: {{ quote $values.priorityClassName }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  imagePullSecrets: {{ toJson $root.Values.image.pullSecrets }}
  {{- with $values.runtimeClassName }}
  runtimeClassName: {{ . }}
  {{- end }}
  containers:
    - name: {{ last . }}
      image: "{{ $root.Values.image.repository }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}"
      imagePullPolicy: {{ $root.Values.image.pullPolicy }}
      resources: {{ toJson $values.resources }}
      securityContext: {{ include "muster.securityContext" $values }}
      {{- with $values.env }}
      env: {{ toJson . }}
      {{- end }}
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        timeoutSeconds: 5
{{- end }}

{{/* Takes $. The kinds that pods come from, as JSON: resources by API group. */}}
{{- define "muster.workloads" -}}
{{- $kinds := dict
  "apps" (list "deployments" "replicasets" "statefulsets")
  "batch" (list "cronjobs" "jobs")
  "scheduling.k8s.io" (list "podgroups" "compositepodgroups")
  "scheduling.volcano.sh" (list "podgroups")
  "scheduling.x-k8s.io" (list "podgroups")
  "scheduling.sigs.k8s.io" (list "podgroups")
  "scheduling.run.ai" (list "podgroups")
  "batch.volcano.sh" (list "jobs")
  "kubeflow.org" (list "tfjobs" "pytorchjobs" "mpijobs" "xgboostjobs" "paddlejobs" "jaxjobs")
  "trainer.kubeflow.org" (list "trainjobs")
  "jobset.x-k8s.io" (list "jobsets")
  "leaderworkerset.x-k8s.io" (list "leaderworkersets")
  "disaggregatedset.x-k8s.io" (list "disaggregatedsets")
  "ray.io" (list "rayclusters" "rayjobs" "rayservices")
  "sparkoperator.k8s.io" (list "sparkapplications") }}
{{- range .Values.config.kinds }}
{{- $group := splitList "/" .apiVersion | first }}
{{- $_ := set $kinds $group (append (get $kinds $group | default list) .plural) }}
{{- end }}
{{- toJson $kinds }}
{{- end }}

{{/* These take $, and are empty for false. */}}
{{- define "muster.hasAgent" }}{{ if and .Values.agent.enabled (not .Values.dryRun) }}true{{ end }}{{ end }}
{{- define "muster.hasWebhook" }}{{ if and .Values.webhook.enabled (not .Values.dryRun) }}true{{ end }}{{ end }}
