kind: Scenario
description: A pod of a class with several routes takes whichever has a free GPU of its model, however long it has waited.
anchors:
  - &ask {containers: [{name: main, image: none, resources: {limits: {example.com/h100: 2}}}]}
  - &two {gpus: [{uuid: GPU-0, model: NVIDIA H100}, {uuid: GPU-1, model: NVIDIA H100}]}
steps:
  - nodes: {name: plugin, gpus: 2, labels: {nvidia.com/gpu.product: NVIDIA-H100, nvidia.com/gpu.count: "2"}}
  - nodes: {name: slow, gpus: 2, labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "2"}}
  - nodes: {name: once-plugin, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: direct, labels: {muster.dev/gpu-route: direct}}, status: {allocatable: {cpu: 8, pods: 110}}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: direct}, status: *two}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: once-plugin}, status: {gpus: [{uuid: GPU-2, model: H100}, {uuid: GPU-3, model: H100}]}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {}}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: h100}
        spec: {resourceName: example.com/h100, routes: [devicePlugin, direct], selector: {models: [H100]}}
  - pods: {name: w-0..1, gang: w, queue: q, spec: *ask}
  - expect:
      bound: {w-0..1: plugin direct}
      differentNodes: [w-0..1]
      status: {Queue/q: {used: {nvidia.com/gpu: 4, example.com/h100: 4}}}
  - restart: scheduler
  - pods: {name: plain, gpus: 1, spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100}}}
  - pods: {name: next, spec: *ask}
  - expect: {pending: {plain: lacks GPUs, next: [2 GPUs of class example.com/h100, 2 lack GPUs, nvidia.com/gpu]}}
  - succeed: w-0..1
  - expect: {bound: {plain: plugin, next: direct}, gpus: {next: GPU-0 GPU-1}}
  - pods: {name: last, spec: *ask}
  - expect: {pending: last}
  - succeed: plain
  - expect: {bound: {last: plugin}, gpus: {last: []}}
  - succeed: next
  - pods:
      name: share
      annotations: {muster.dev/gpu-fraction: "0.5"}
      priority: 20
      spec: *ask
  - expect: {gpus: {share: GPU-0 GPU-1}}
  - pods: {name: urgent, priority: 10, spec: *ask}
  - expect: {evicted: last, bound: {urgent: plugin}}
