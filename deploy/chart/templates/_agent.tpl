{{/* Takes $. The GPU Operator's ClusterPolicy as JSON; {} without one, and under `helm template`. */}}
{{- define "muster.gpuOperator" -}}
{{- $policies := list }}
{{- if .Capabilities.APIVersions.Has "nvidia.com/v1/ClusterPolicy" }}
{{- $policies = (lookup "nvidia.com/v1" "ClusterPolicy" "" "").items | default list }}
{{- end }}
{{- first $policies | default dict | toJson }}
{{- end }}

{{/* Takes $. Empty unless there are GPU nodes and all have the label that GPU Operator 26.7 gives to other clients. */}}
{{- define "muster.hasClientLabel" -}}
{{- $found := list }}
{{- range (lookup "v1" "Node" "" "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- if eq (get $labels "nvidia.com/gpu.present") "true" }}
{{- $found = append $found (hasKey $labels "nvidia.com/gpu.deploy.client") | uniq }}
{{- end }}
{{- end }}
{{- if and $found (not (has false $found)) }}true{{ end }}
{{- end }}

{{/* Takes $. The values under `agent` as JSON, completed with what the cluster shows of NVIDIA's stack. */}}
{{- define "muster.nvidiaAgent" -}}
{{- $agent := deepCopy .Values.agent }}
{{- $operator := include "muster.gpuOperator" . | fromJson }}
{{- $opensDriver := ne $agent.source "dcgm" }}
{{- $usesNri := and $opensDriver (dig "spec" "cdi" "nriPluginEnabled" false $operator) }}
{{- $_ := set $agent "opensDriver" $opensDriver }}
{{- $_ = set $agent "usesNri" $usesNri }}
{{- $_ = set $agent "yields" (and $opensDriver $agent.yieldToGpuOperator) }}

{{- /* NVIDIA's runtime then mounts the driver's libraries, without taking a GPU from anyone. */}}
{{- $_ = set $agent "ownEnv" (list
  (dict "name" "NVIDIA_VISIBLE_DEVICES" "value" "all")
  (dict "name" "NVIDIA_DRIVER_CAPABILITIES" "value" "utility,compute")) }}
{{- if $usesNri }}
{{- $_ = set $agent "podAnnotations"
  (merge $agent.podAnnotations (dict "nvidia.cdi.k8s.io/container.agent" "management.nvidia.com/gpu=all")) }}
{{- end }}

{{- if eq $agent.runtimeClassName "auto" }}
{{- $class := dig "spec" "operator" "runtimeClass" "" $operator | default "nvidia" }}
{{- /* Argo CD can look nothing up, but says which kinds the cluster has. */}}
{{- $assumed := and (.Capabilities.APIVersions.Has "nvidia.com/v1/ClusterPolicy")
  (not (lookup "v1" "Namespace" "" "kube-system")) }}
{{- $wanted := and $opensDriver (not $usesNri) (or $assumed (lookup "node.k8s.io/v1" "RuntimeClass" "" $class)) }}
{{- $_ = set $agent "runtimeClassName" (ternary $class "" (not (empty $wanted))) }}
{{- end }}

{{- /* The operator waits for a pod to leave only if this key is in its nodeSelector. */}}
{{- if and $agent.yields (get ($agent.nodeSelector | default dict) "nvidia.com/gpu.present") (include "muster.hasClientLabel" .) }}
{{- $_ = set $agent "nodeSelector" (merge $agent.nodeSelector (dict "nvidia.com/gpu.deploy.client" "true")) }}
{{- end }}

{{- $exporter := $agent.exporter | default dict }}
{{- $_ = set $exporter "namespace" ($exporter.namespace | default (dig "status" "namespace" "" $operator) | default "gpu-operator") }}
{{- $_ = set $exporter "label" ($exporter.label | default "app=nvidia-dcgm-exporter") }}
{{- $_ = set $agent "exporter" $exporter }}
{{- toJson $agent }}
{{- end }}

{{/* Takes $. The same for AMD's nodes. Their agents open no driver, and their exporter says who has which GPU. */}}
{{- define "muster.amdAgent" -}}
{{- $agent := omit (deepCopy .Values.agent) "runtimeClassName" "readKubeletSocket" }}
{{- $_ := set $agent "source" "amd" }}
{{- $_ = set $agent "account" (include "muster.name" (list . "agent")) }}
{{- $_ = set $agent "nodeSelector" $agent.amd.nodeSelector }}
{{- $_ = set $agent "exporter" (set $agent.amd.exporter "enabled" true) }}
{{- toJson $agent }}
{{- end }}

{{/* Takes an exporter's namespace and label. Empty unless a DaemonSet makes such pods. */}}
{{- define "muster.hasExporter" -}}
{{- $label := splitList "=" .label }}
{{- range (lookup "apps/v1" "DaemonSet" .namespace "").items }}
{{- if eq (dig "spec" "template" "metadata" "labels" (first $label) "" .) (last $label) }}true{{ end }}
{{- end }}
{{- end }}

{{/* Takes (list $ VALUES COMPONENT). A DaemonSet of agents, and the Service by which they are scraped. */}}
{{- define "muster.agents" -}}
{{- $root := first . }}
{{- $agent := index . 1 }}

{{- /* NODE_IP is for `--dcgm-url=http://$(NODE_IP):9400/metrics`. */}}
{{- $own := concat (list
  (dict "name" "NODE_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "spec.nodeName")))
  (dict "name" "NODE_IP" "valueFrom" (dict "fieldRef" (dict "fieldPath" "status.hostIP"))))
  ($agent.ownEnv | default list) }}
{{- $given := dict }}
{{- range $agent.env }}{{ $_ := set $given .name true }}{{ end }}
{{- $env := list }}
{{- range $own }}{{ if not (hasKey $given .name) }}{{ $env = append $env . }}{{ end }}{{ end }}
{{- $_ := set $agent "env" (concat $env ($agent.env | default list)) }}

{{- $volumes := $agent.volumes | default list }}
{{- $mounts := $agent.volumeMounts | default list }}
{{- if $agent.readKubeletSocket }}
{{- $path := "/var/lib/kubelet/pod-resources" }}
{{- $volumes = prepend $volumes (dict "name" "pod-resources" "hostPath" (dict "path" $path "type" "Directory")) }}
{{- $mounts = prepend $mounts (dict "name" "pod-resources" "mountPath" $path "readOnly" true) }}
{{- end -}}

apiVersion: apps/v1
kind: DaemonSet
{{ include "muster.metadata" . }}
spec:
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    {{- include "muster.pod" . | nindent 4 }}
          args:
            - agent
            - --source={{ $agent.source }}
            {{- if $agent.exporter.enabled }}
            - {{ print "--exporter-namespace=" $agent.exporter.namespace | quote }}
            - {{ print "--exporter-label=" $agent.exporter.label | quote }}
            {{- end }}
            - --listen=:8080
            - --log-format={{ $root.Values.logFormat }}
            {{- range $agent.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          {{- with $mounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
      {{- with $volumes }}
      volumes: {{ toJson . }}
      {{- end }}
      {{- if $agent.yields }}
      # The GPU Operator stops its own pods by giving their labels these values. A node without the labels matches.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  {{- range list "client" "device-plugin" "gpu-feature-discovery" "operator-validator" }}
                  - key: nvidia.com/gpu.deploy.{{ . }}
                    operator: NotIn
                    values: [paused-for-driver-upgrade, paused-for-mig-change]
                  {{- end }}
      {{- end }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" . }}
spec:
  clusterIP: None
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
