kind: Scenario
description: Shares are counted on each GPU, binds in flight included.
anchors: [&half {muster.dev/gpu-memory: 12Gi}]
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: A10, memory: 24Gi, health: Healthy}
          - {uuid: GPU-1, model: A10, memory: 24Gi, health: Healthy}
  - pods: {name: whole, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {whole: GPU-0}}
  - pods: {name: half-0..2, annotations: *half}
  - expect: {gpus: {half-0..1: GPU-1}, pending: {half-2: 12Gi of 1 GPU}}
  - delete: half-2 half-0..1 whole
  - expect: {absent: whole half-0..2}
  - pods: {name: large-0..1, annotations: {muster.dev/gpu-memory: 16Gi}}
  - expect: {bound: large-0..1}
  - pods: {name: scattered, annotations: *half}
  - expect: {pending: {scattered: lacks GPUs}}
