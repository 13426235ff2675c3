kind: Scenario
description: A new scheduler knows which GPUs and shares are taken.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: T4, memory: 16Gi, health: Healthy}
          - {uuid: GPU-1, model: T4, memory: 16Gi, health: Healthy}
          - {uuid: GPU-2, model: T4, memory: 16Gi, health: Healthy}
          - {uuid: GPU-3, model: T4, memory: 16Gi, health: Healthy}
  - pods: {name: p1, annotations: {muster.dev/gpu-count: "2"}}
  - pods: {name: p2, annotations: {muster.dev/gpu-fraction: "0.5"}}
  - expect: {gpus: {p1: GPU-0..1, p2: GPU-2}}
  - restart: scheduler
  - pods: {name: q1, annotations: {muster.dev/gpu-count: "1"}}
  - pods: {name: q2, annotations: {muster.dev/gpu-fraction: "0.5"}}
  - pods: {name: q3, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {p1: GPU-0..1, p2 q2: GPU-2, q1: GPU-3}, pending: q3}
