kind: Scenario
description: Nothing is evicted from nodes that a limit on their class keeps the preemptor off.
steps:
  - nodes:
      - {name: fast, labels: {nvidia.com/gpu.product: NVIDIA-H100, nvidia.com/gpu.count: "8"}}
      - {name: slow, labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "8"}}
  - apply:
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: h100}, spec: {resourceName: example.com/h100, selector: {models: [H100]}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {classLimits: {h100: 0}}}
  - pods:
      - {name: lowest, gpus: 8, node: fast}
      - {name: low, gpus: 8, node: slow, priority: 10}
  - pods: {name: urgent, gpus: 8, queue: q, priority: 100}
  - expect: {evicted: low, bound: {urgent: slow}}
