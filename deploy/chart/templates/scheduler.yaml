{{- $self := list $ "scheduler" }}
apiVersion: v1
kind: ConfigMap
{{ include "muster.metadata" $self }}
data:
  config.yaml: | {{- toYaml .Values.config | nindent 4 }}
{{- if not .Values.dryRun }}
---
# The leader writes the settings in force here, for `muster explain` and its kin.
apiVersion: v1
kind: ConfigMap
{{ include "muster.metadata" (list $ "settings") }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "muster.metadata" $self }}
spec:
  replicas: {{ if .Values.dryRun }}1{{ else }}{{ .Values.scheduler.replicas }}{{ end }}
  selector:
    matchLabels: {{- include "muster.selector" $self | nindent 6 }}
  template:
    {{- include "muster.pod" $self | nindent 4 }}
          args:
            - run
            - --config=/etc/muster/config.yaml
            - --listen=:8080
            - --log-format={{ .Values.logFormat }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- else }}
            - --leader-elect=true
            - --leader-elect-namespace={{ .Release.Namespace }}
            - --leader-elect-resource-name={{ .Release.Name }}
            {{- end }}
            {{- if include "muster.hasWebhook" . }}
            - --webhook-listen=:9443
            - --webhook-service={{ .Release.Namespace }}/{{ .Release.Name }}-webhook
            {{- range .Values.webhook.trustedSubmitters.users }}
            - {{ print "--webhook-trusted-user=" . | quote }}
            {{- end }}
            {{- range .Values.webhook.trustedSubmitters.groups }}
            - {{ print "--webhook-trusted-group=" . | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.scheduler.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            {{- if include "muster.hasWebhook" . }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/muster, readOnly: true}
            {{- range .Values.scheduler.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ .Release.Name }}}
        {{- range .Values.scheduler.volumes }}
        - {{ toJson . }}
        {{- end }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "muster.selector" $self | nindent 20 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "muster.metadata" $self }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "muster.selector" $self | nindent 6 }}
---
apiVersion: v1
kind: Service
{{ include "muster.metadata" $self }}
spec:
  selector: {{- include "muster.selector" $self | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
