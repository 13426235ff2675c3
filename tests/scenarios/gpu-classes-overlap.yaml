kind: Scenario
description: Overlapping classes draw on the same GPUs of a mixed node, and a queue limits one of them.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: Tesla K80, memory: 12Gi, health: Healthy}
          - {uuid: GPU-1, model: Tesla P4, memory: 8Gi, health: Healthy}
          - {uuid: GPU-2, model: Tesla K80, memory: 12Gi, health: Healthy}
          - {uuid: GPU-3, model: NVIDIA A100-PCIE-40GB, memory: 40Gi, health: Healthy}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {example.com/large: 1}}}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: k80}
        spec: {resourceName: example.com/k80, route: direct, selector: {models: [K80]}}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: large}
        spec: {resourceName: example.com/large, route: direct, selector: {minMemory: 9Gi}}
  - pods: {name: pair, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/k80: 2}}}]}}
  - pods: {name: large-0..1, queue: team, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/large: 1}}}]}}
  - expect: {gpus: {pair: GPU-0 GPU-2, large-0: GPU-3}, pending: {large-1: [example.com/large, limit of 1]}}
  - pods: {name: other, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/large: 1}}}]}}
  - expect: {pending: {other: of class example.com/large}, status: {Queue/team: {used: {nvidia.com/gpu: 1}}}}
  - succeed: pair
  - expect: {bound: other, pending: large-1}
