kind: Scenario
description: A pod that needs NVLink gets a linked pair, by preemption if need be, and single GPUs keep pairs whole.
anchors: [&one {muster.dev/gpu-count: "1"}]
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, links: [{peer: GPU-2, nvlinks: 2}]}
          - {uuid: GPU-1, links: [{peer: GPU-3, nvlinks: 2}]}
          - {uuid: GPU-2, links: [{peer: GPU-0, nvlinks: 2}]}
          - {uuid: GPU-3, links: [{peer: GPU-1, nvlinks: 2}]}
  - pods: {name: low-0..1, annotations: *one}
  - expect: {gpus: {low-0: GPU-0, low-1: GPU-2}}
  - pods: {name: mid-0..1, priority: 10, annotations: *one}
  - expect: {gpus: {mid-0: GPU-1, mid-1: GPU-3}}
  - {delete: low-1 mid-0}
  - pods: {name: pair, annotations: &pair {muster.dev/gpu-count: "2", muster.dev/needs: nvlink}}
  - expect: {pending: pair}
  - {delete: pair}
  - pods: {name: urgent, priority: 100, annotations: *pair}
  - expect: {evicted: low-0, gpus: {urgent: GPU-0 GPU-2}}
