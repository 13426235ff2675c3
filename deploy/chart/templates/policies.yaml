{{- define "muster.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "muster.clusterMetadata" . }}
spec:
  policyName: {{ include "muster.name" . }}
  validationActions: [Deny]
{{- end }}

{{- if and .Values.admissionPolicies.enabled (not .Values.dryRun) }}
# On the direct route these annotations decide which GPUs a container sees.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "gpus") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        # A Binding's annotations are copied to its pod, and a status update may change them.
        resources: [pods, pods/status, pods/binding, bindings]
  matchConditions:
    - name: changes-the-annotation
      expression: >-
        ['muster.dev/gpus', 'muster.dev/cdi-devices'].exists(key, object.metadata.?annotations[?key] !=
        (oldObject == null ? optional.none() : oldObject.metadata.?annotations[?key]))
  validations:
    # A permission rather than a name, so that the releases of other node pools pass too.
    - expression: >-
        request.kind.kind == 'Binding' &&
        authorizer.group('muster.dev').resource('gpunodes').check('assign').allowed()
      reason: Forbidden
      message: only Muster sets the annotation muster.dev/gpus, and muster.dev/cdi-devices, when it binds the pod
---
{{ include "muster.policyBinding" (list $ "gpus") }}
---
# The scheduler patches a pod only to give it notice. RBAC alone would also let it change any pod's image.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "scheduler-pods") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  matchConditions:
    - name: is-the-scheduler
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
  validations:
    - expression: object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels
      reason: Forbidden
      message: the scheduler may not change a pod's spec or labels
---
{{ include "muster.policyBinding" (list $ "scheduler-pods") }}
{{- if include "muster.hasAgent" . }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "agent") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [muster.dev], apiVersions: ["*"], operations: ["*"], resources: [gpunodes, gpunodes/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [nodes/status]}
  matchConditions:
    - name: is-the-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}-agent'
  validations:
    - expression: >-
        object.metadata.name in request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([])
      reason: Forbidden
      message: an agent may write only the state of its own node, with the token of a pod on that node
    - expression: >-
        request.kind.kind != 'GpuNode' ||
        (object.?spec.?cordoned.orValue([]) == (oldObject == null ? [] : oldObject.?spec.?cordoned.orValue([])) &&
         object.?spec.?cordons.orValue({}) == (oldObject == null ? {} : oldObject.?spec.?cordons.orValue({})))
      reason: Forbidden
      message: an agent may not change which GPUs are cordoned
    - expression: >-
        request.kind.kind != 'Node' ||
        (object.metadata.?labels == oldObject.metadata.?labels &&
         object.metadata.?annotations == oldObject.metadata.?annotations &&
         object.status.?capacity == oldObject.status.?capacity &&
         object.status.?allocatable == oldObject.status.?allocatable &&
         object.status.?addresses == oldObject.status.?addresses)
      reason: Forbidden
      message: an agent may not change its node's labels, annotations, resources or addresses
---
{{ include "muster.policyBinding" (list $ "agent") }}
{{- end }}
{{- end }}
