kind: Scenario
description: Where the kubelet picks the GPU, a class takes only nodes whose GPUs are all known to match.
anchors: [&k80 {nvidia.com/gpu.product: Tesla-K80, nvidia.com/gpu.memory: "11441", nvidia.com/gpu.count: "2"}]
steps:
  - nodes: {name: labelled belied, gpus: 2, labels: *k80}
  - nodes: {name: mixed, gpus: 4, labels: *k80}
  - nodes: {name: unknown listed, gpus: 2}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: belied}
      status:
        gpus:
          - {uuid: GPU-0, model: Tesla K80, memory: 12Gi, health: Healthy}
          - {uuid: GPU-1, model: Tesla P4, memory: 8Gi, health: Healthy}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: listed}
      status:
        gpus:
          - {uuid: GPU-2, model: Tesla K80, memory: 12Gi, health: Healthy}
          - {uuid: GPU-3, model: Tesla K80, memory: 12Gi, health: Healthy}
  - pods: {name: early, spec: &ask {containers: [{name: main, image: none, resources: {limits: {example.com/k80: 2}}}]}}
  - apply:
      apiVersion: muster.dev/v1
      kind: ResourceClass
      metadata: {name: k80}
      spec: {resourceName: example.com/k80, selector: {models: [Tesla K80], minMemory: 11Gi}}
  - pods: {name: w-0..2, spec: *ask}
  - expect:
      bound: {w-0..1: labelled listed}
      count: {w-0..1: {gpus: 4}}
      pending: {w-2: 3 have GPUs of another or an unknown kind, early: missed Muster's admission webhook}
