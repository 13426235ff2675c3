kind: Scenario
description: The half GPU that was freed for a preemptor is kept from others, also across a restart.
anchors: [&quarter {muster.dev/gpu-fraction: "0.25"}, &half {muster.dev/gpu-fraction: "0.5"}]
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: T4, memory: 16Gi, health: Healthy}
  - pods: {name: keeper, priority: 100, annotations: *half}
  - pods: {name: low-0..1, priority: 10, annotations: *quarter}
  - expect: {bound: keeper low-0..1}
  - pods: {name: waiting, priority: 10, annotations: *quarter}
  - slowToStop: low-0..1
  - pods: {name: urgent, priority: 100, annotations: *half}
  - expect: {evicted: low-0..1, nominated: {urgent: n1}}
  - stop: low-0
  - expect: {absent: low-0, pending: urgent waiting}
  - restart: scheduler
  - expect: {pending: urgent waiting}
  - stop: low-1
  - expect: {gpus: {urgent: GPU-0}, neverBound: waiting, evicted: low-0..1}
