kind: Scenario
description: A share stays charged to its GPU while the outcome of its bind is unknown.
simulatorOnly: It loses a request.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: A10, memory: 24Gi, health: Healthy}
  - binds: {half-0..1: loseRequest}
  - pods: {name: half-0..2, annotations: {muster.dev/gpu-memory: 12Gi}}
  - wait: 1m
  - expect: {gpus: {half-0..1: GPU-0}, neverBound: half-2}
