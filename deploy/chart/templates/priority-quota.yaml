{{- $classes := list }}
{{- range list .Values.scheduler.priorityClassName (ternary .Values.agent.priorityClassName "" (not (empty (include "muster.hasAgent" .)))) }}
{{- if hasPrefix "system-" (. | default "") }}{{ $classes = append $classes . | uniq }}{{ end }}
{{- end }}
{{- if and $classes (.Values.priorityQuota).enabled }}
# GKE refuses pods of these classes unless a quota in their namespace names them. Without `hard` it limits nothing.
apiVersion: v1
kind: ResourceQuota
{{ include "muster.metadata" (list $ "priority") }}
spec:
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: {{ toJson $classes }}}
{{- end }}
