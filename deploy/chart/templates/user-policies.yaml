{{- if and .Values.admissionPolicies.enabled (not .Values.dryRun) }}
{{- $names := .Values.config.schedulerNames | default (list "muster") }}
# A reservation of whole nodes takes them from every queue.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "node-reservations") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [muster.dev], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [reservations]}
  matchConditions:
    - name: has-nodes
      expression: "[object, oldObject].exists(o, o != null && o.?spec.?nodes.hasValue())"
  validations:
    # The second permission is that of the garbage collector and the namespace controller, which only clean up.
    - expression: >-
        authorizer.group('muster.dev').resource('queues').check('administer').allowed() ||
        (oldObject != null && (object == null || object.spec == oldObject.spec) &&
         authorizer.group('*').resource('*').check('delete').allowed())
      reason: Forbidden
      message: only an administrator, with the verb administer on queues.muster.dev, may reserve whole nodes
---
{{ include "muster.policyBinding" (list $ "node-reservations") }}

{{- with .Values.admissionPolicies.requireMuster }}
{{- if .enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "required") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: not-exempt
      expression: {{ printf "!(request.namespace in %s)" (toJson .exemptNamespaces) | quote }}
  variables:
    # The API server has filled in requests from limits by now.
    - name: byResource
      expression: >-
        (object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,
          c.?resources.?requests.orValue({}).exists(name,
            name.matches({{ printf "^(%s)$" (join "|" .resources) | toJson }}) &&
            string(c.resources.requests[name]) != '0'))
    - name: byKey
      expression: >-
        ['muster.dev/gpu-fraction', 'muster.dev/gpu-memory', 'muster.dev/gpu-count', 'gpu-fraction', 'gpu-memory']
          .exists(key, object.metadata.?annotations[?key].hasValue() ||
                       (key.startsWith('muster.dev/') && object.metadata.?labels[?key].hasValue()))
    - name: wantsGpus
      expression: variables.byResource || variables.byKey{{ if .claims }} || has(object.spec.resourceClaims){{ end }}
  validations:
    - expression: >-
        !variables.wantsGpus || object.spec.schedulerName in {{ concat $names .otherSchedulerNames | toJson }}
      reason: Forbidden
      message: a pod that asks for GPUs must set spec.schedulerName to {{ first $names }}
    - expression: "!variables.wantsGpus || !has(object.spec.nodeName)"
      reason: Forbidden
      message: a pod that asks for GPUs may not set spec.nodeName, which bypasses Muster; use a nodeSelector
---
{{ include "muster.policyBinding" (list $ "required") }}
{{- end }}
{{- end }}

{{- if .Values.admissionPolicies.namespaceQueues.enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "queues") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status]}
      # A Binding's annotations are copied to its pod.
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
      - {apiGroups: [muster.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [reservations]}
      {{- range $group, $resources := include "muster.workloads" . | fromJson }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [{{ range $resources }}{{ . }}, {{ . }}/status, {{ end }}]
      {{- end }}
  matchConditions:
    - name: not-another-schedulers-pod
      expression: request.kind.kind != 'Pod' || object.spec.schedulerName in {{ toJson $names }}
  variables:
    # As the scheduler finds the queue of work that names none.
    - name: home
      expression: >-
        namespaceObject.metadata.?annotations[?'muster.dev/queue']
          .or(namespaceObject.metadata.?labels[?'muster.dev/queue'])
          .or(namespaceObject.metadata.?annotations[?'scheduling.volcano.sh/queue-name']).orValue('')
    - name: allowed
      expression: >-
        ([variables.home] + namespaceObject.metadata.?annotations[?'muster.dev/allowed-queues'].orValue('').split(','))
          .map(queue, queue.trim()).filter(queue, queue != '')
    {{- range $name, $object := dict "named" "object" "namedBefore" "oldObject" }}
    - name: {{ $name }}
      expression: >-
        {{ $object }} == null ? [] : [
          {{- range list "muster.dev/queue" "scheduling.volcano.sh/queue-name" "volcano.sh/queue-name" "kai.scheduler/queue" "quota.scheduling.koordinator.sh/name" }}
          {{ $object }}.metadata.?labels[?'{{ . }}'], {{ $object }}.metadata.?annotations[?'{{ . }}'],
          {{- end }}
          dyn({{ $object }}).?spec.?queue, dyn({{ $object }}).?spec.?runPolicy.?schedulingPolicy.?queue,
          dyn({{ $object }}).?spec.?batchSchedulerOptions.?queue
        ].map(queue, string(queue.orValue(''))).filter(queue, queue != '')
    {{- end }}
    # Only what this request brings, so that what was there before the policy can still be updated and finish.
    - name: foreign
      expression: variables.named.filter(queue, !(queue in variables.allowed) && !(queue in variables.namedBefore))
  validations:
    - expression: size(variables.allowed) == 0 || size(variables.foreign) == 0
      reason: Forbidden
      messageExpression: >-
        'this namespace may not use the queue ' + variables.foreign[0] + '; its queues are ' + variables.allowed.join(', ')
    - expression: >-
        size(variables.allowed) == 0 || size(variables.named) > 0 || variables.home != '' ||
        'default' in variables.allowed || !(request.kind.kind in ['Pod', 'Reservation']) ||
        (oldObject != null && size(variables.namedBefore) == 0)
      reason: Forbidden
      messageExpression: "'this namespace has no default queue, so name one of ' + variables.allowed.join(', ')"
---
{{ include "muster.policyBinding" (list $ "queues") }}
{{- end }}
{{- end }}
