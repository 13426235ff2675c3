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
apiVersion: apps/v1
kind: DaemonSet
{{ include "muster.metadata" $self }}
spec:
  selector:
    matchLabels: {{- include "muster.selector" $self | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    {{- include "muster.pod" $self | nindent 4 }}
          args:
            - agent
            - --source={{ .Values.agent.source }}
            - --listen=:8080
            - --log-format={{ .Values.logFormat }}
            {{- range .Values.agent.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            # For `--dcgm-url=http://$(NODE_IP):9400/metrics`.
            - name: NODE_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            # NVIDIA's runtime then mounts the driver's libraries, without taking a GPU from anyone.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "utility,compute"}
          ports:
            - {name: http, containerPort: 8080}
          {{- if .Values.agent.readKubeletSocket }}
          volumeMounts:
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
      volumes:
        - name: pod-resources
          hostPath: {path: /var/lib/kubelet/pod-resources, type: Directory}
          {{- end }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" $self }}
spec:
  clusterIP: None
  selector: {{- include "muster.selector" $self | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
