kind: Scenario
description: Sidecars, init containers and overhead add up as the kubelet adds them.
anchors:
  - &sidecar {name: sidecar, image: none, restartPolicy: Always, resources: {requests: {cpu: 1}}}
  - &init {name: init, image: none, resources: {requests: {cpu: 4}}}
  - &sandboxed {runtimeClassName: sandbox, overhead: {cpu: 250m}}
steps:
  - nodes: {name: n1, cpu: 4500m}
  - apply:
      apiVersion: node.k8s.io/v1
      kind: RuntimeClass
      metadata: {name: sandbox}
      handler: sandbox
      overhead: {podFixed: {cpu: 250m}}
  - pods: {name: p, cpu: 2, spec: {<<: *sandboxed, initContainers: [*sidecar, *init]}}
  - pods: {name: r, cpu: 4, spec: {initContainers: [*sidecar]}}
  - expect: {pending: {p: [5250m, cpu], r: cpu}}
  - pods: {name: q, cpu: 2, spec: {<<: *sandboxed, initContainers: [*init, *sidecar]}}
  - expect: {bound: q, neverBound: p r}
