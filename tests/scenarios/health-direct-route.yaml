kind: Scenario
description: >-
  Only the pod on a quarantined GPU goes. Its replacement gets the place held for it, ahead of a pod that came
  meanwhile, and a cordon by hand does the same.
steps:
  - nodes: {name: n1..2, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-a}, {uuid: GPU-b}]}}
  - pods: {name: a, owned: true, annotations: {muster.dev/gpu-fraction: "1"}}
  - expect: {bound: {a: n1}}
  - pods: {name: b, annotations: {muster.dev/gpu-fraction: "1"}}
  - expect: {bound: {b: n1}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n2}, status: {gpus: [{uuid: GPU-c}]}}
  - wait: 1s
  - slowToStop: a
  - patch: {GpuNode/n1: {status: {gpus: [{uuid: GPU-a, health: Quarantined, reason: it is hot}, {uuid: GPU-b}]}}}
  - expect:
      evicted: a
      events: {a: {reason: GpuQuarantined, message: "GPU-a on n1 is quarantined: it is hot. A place on n2 is held"}}
  - pods: {name: other, annotations: {muster.dev/gpu-fraction: "1"}}
  - expect: {pending: {other: held}}
  - stop: a
  - expect: {bound: {a: n2, b: n1}, pending: other, evicted: a}
  - patch: {GpuNode/n1: {spec: {cordoned: [GPU-b]}}}
  - expect: {evicted: a b, pending: other, events: {b: {reason: GpuCordoned}}}
