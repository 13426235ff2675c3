{{- if and .Values.admissionPolicies.enabled (not .Values.dryRun) }}
# Who may hold, release, bump and requeue a job. A new object needs no check: its hold is its creator's own, it has no
# pod to requeue, and a bump counts only with a UID that it does not have yet.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "muster.clusterMetadata" (list $ "jobs") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status]}
      # A Binding's annotations are copied to its pod.
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
      {{- range $group, $resources := include "muster.workloads" . | fromJson }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [{{ range $resources }}{{ . }}, {{ . }}/status, {{ end }}]
      {{- end }}
  matchConditions:
    - name: changes-an-annotation
      expression: >-
        ['muster.dev/hold', 'muster.dev/bumped', 'muster.dev/requeue'].exists(key,
          object.metadata.?annotations[?key] != (oldObject == null ? optional.none() : oldObject.metadata.?annotations[?key]))
  variables:
    - name: administers
      expression: authorizer.group('muster.dev').resource('queues').check('administer').allowed()
    # Operators copy annotations to what they own.
    - name: controls
      expression: >-
        request.userInfo.username.startsWith('system:') &&
        authorizer.group(request.resource.group).resource(request.resource.resource).check('create').allowed()
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
  validations:
    - expression: oldObject != null || variables.administers
      reason: Forbidden
      message: a Binding may not hold, bump or requeue its pod
    - expression: >-
        oldObject == null || variables.now[?'muster.dev/bumped'] == variables.before[?'muster.dev/bumped'] ||
        !variables.now[?'muster.dev/bumped'].orValue('').endsWith(oldObject.metadata.uid) || variables.administers
      reason: Forbidden
      message: only an administrator, with the verb administer on queues.muster.dev, may bump a job
    - expression: >-
        (variables.now[?'muster.dev/hold'].orValue('') == 'administrator') ==
        (variables.before[?'muster.dev/hold'].orValue('') == 'administrator') ||
        variables.administers || variables.controls
      reason: Forbidden
      message: only an administrator may set or lift an administrator's hold
    - expression: >-
        variables.before[?'muster.dev/user'].orValue(request.userInfo.username) == request.userInfo.username ||
        variables.administers || variables.controls
      reason: Forbidden
      message: only the job's own user or an administrator may hold, release or requeue it
---
{{ include "muster.policyBinding" (list $ "jobs") }}
{{- end }}
