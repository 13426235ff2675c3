kind: Scenario
description: Three thirds of a GPU's memory fit on it, and not a mebibyte more.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-0, memory: 24Gi}]}}
  - pods: {name: third-0..1, annotations: {muster.dev/gpu-memory: 8Gi}}
  - expect: {bound: third-0..1}
  - pods: {name: more, annotations: {muster.dev/gpu-memory: 8193Mi}}
  - pods: {name: third-2, annotations: {muster.dev/gpu-memory: 8Gi}}
  - expect: {bound: third-0..2, pending: more}
  - restart: scheduler
  - pods: {name: crumb, annotations: {muster.dev/gpu-memory: 1Mi}}
  - expect: {pending: more crumb}
