kind: Scenario
description: Neither GPU of the NVLink pair that was freed for a preemptor goes to another pod.
anchors: [&one {muster.dev/gpu-count: "1"}, &two {muster.dev/gpu-count: "2"}]
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: V100, memory: 16Gi, health: Healthy, links: [{peer: GPU-2, nvlinks: 2}]}
          - {uuid: GPU-1, model: V100, memory: 16Gi, health: Healthy, links: [{peer: GPU-3, nvlinks: 2}]}
          - {uuid: GPU-2, model: V100, memory: 16Gi, health: Healthy, links: [{peer: GPU-0, nvlinks: 2}]}
          - {uuid: GPU-3, model: V100, memory: 16Gi, health: Healthy, links: [{peer: GPU-1, nvlinks: 2}]}
  - pods: {name: keeper, priority: 100, annotations: *two}
  - pods: {name: low-0..1, priority: 10, annotations: *one}
  - expect: {gpus: {keeper: GPU-0 GPU-2}, bound: low-0..1}
  - pods: {name: waiting, priority: 10, annotations: *one}
  - slowToStop: low-0..1
  - pods: {name: urgent, priority: 100, annotations: *two}
  - expect: {evicted: low-0..1}
  - stop: low-0
  - expect: {absent: low-0, pending: urgent waiting}
  - stop: low-1
  - expect: {gpus: {urgent: GPU-1 GPU-3}, neverBound: waiting}
