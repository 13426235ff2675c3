kind: Scenario
description: An unhealthy GPU is skipped and its neighbours stay usable.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined}, {uuid: GPU-1}, {uuid: GPU-2}, {uuid: GPU-3}]}
  - pods: {name: g-0..2, gang: g, annotations: {muster.dev/gpu-fraction: "1"}}
  - expect: {bound: g-0..2}
  - pods: {name: h, annotations: {muster.dev/gpu-fraction: "0.5"}}
  - expect: {pending: h, evicted: []}
  - patch: {GpuNode/n1: {status: {gpus: [{uuid: GPU-0}, {uuid: GPU-1}, {uuid: GPU-2}, {uuid: GPU-3}]}}}
  - expect: {bound: g-0..2 h, evicted: []}
