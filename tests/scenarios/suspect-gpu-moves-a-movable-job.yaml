kind: Scenario
description: A movable pod leaves a Suspect GPU once a sound one is free. Another stays.
settings: {rescheduling: {interval: 1s}}
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: a}, {uuid: b}, {uuid: c}]}}
  - pods:
      - {name: p1, owned: true, annotations: {muster.dev/gpu-fraction: "1", muster.dev/movable: "true"}}
      - {name: p2..3, owned: true, annotations: {muster.dev/gpu-fraction: "1"}}
  - expect: {gpus: {p1: a, p2: b, p3: c}}
  - patch: {GpuNode/n1: {status: {gpus: [{uuid: a, health: Suspect}, {uuid: b, health: Suspect}, {uuid: c}]}}}
  - expect: {evicted: []}
  - succeed: p3
  - expect: {evicted: p1, gpus: {p1: c, p2: b}, events: {p1: {reason: GpuSuspect}}}
