kind: Scenario
description: A reason names what really limits a gang, and does not call a node too small for having other GPUs.
steps:
  - nodes: {name: n1..2, gpus: 8, cpu: 64}
  - pods: {name: hungry-0..2, gang: hungry, gpus: 1, cpu: 40}
  - pods: {name: mixed-0..1, gang: mixed, gpus: 7, annotations: &three {muster.dev/min-members: "3"}}
  - pods: {name: mixed-2, gang: mixed, gpus: 2, annotations: *three}
  - expect:
      pending:
        hungry-0: "needs 3 x 1 nvidia.com/gpu + 40 cpu; 2 fit. Of 2 nodes, 2 lack CPU for more"
        mixed-0: "each has room by itself, but no way to place them together was found. With 2 placed, of 2 nodes"
  - nodes: {name: direct, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      - apiVersion: muster.dev/v1
        kind: GpuNode
        metadata: {name: direct}
        status: {gpus: [{uuid: GPU-0, model: V100, memory: 16Gi, health: Healthy}]}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: k80}
        spec: {resourceName: example.com/k80, route: direct, selector: {models: [K80]}}
  - pods: {name: k80, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/k80: 1}}}]}}
  - pods: {name: large, annotations: {muster.dev/gpu-memory: 40Gi}}
  - expect:
      pending:
        k80: [1 lacks GPUs of that kind, "!large enough"]
        large: 1 lacks GPUs with enough memory
        hungry-0: 1 serves GPUs only on the direct route
