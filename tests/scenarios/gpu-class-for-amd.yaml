kind: Scenario
description: A class for AMD gets AMD's GPUs of its model, and every bound of a queue counts one vendor's alone.
anchors:
  - &class {containers: [{name: main, image: none, resources: {limits: {example.com/large: 2}}}]}
  - &plain {containers: [{name: main, image: none, resources: {limits: {amd.com/gpu: 2}}}]}
  - &amd {allocatable: {cpu: 8, pods: 110, amd.com/gpu: 4}}
steps:
  - nodes: {name: nvidia}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: new, labels: {amd.com/gpu.product-name: AMD_Instinct_MI300X_OAM, amd.com/gpu.vram: 192G}}, status: *amd}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: large}, spec: {resourceName: example.com/large, selector: {models: [MI300X], minMemory: 192Gi}}}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any-nvidia}, spec: {resourceName: example.com/any}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 1}, classLimits: {large: 2, any-nvidia: 1}}}
  - pods: {name: first, queue: q, spec: *class}
  - pods: {name: cuda, queue: q, gpus: 1}
  - pods: {name: second, queue: q, spec: *plain}
  - expect:
      bound: {first: new, cuda: nvidia}
      pending: {second: GPUs of class large}
      status: {Queue/q: {used: {amd.com/gpu: 2, nvidia.com/gpu: 1, example.com/large: 2}}}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: old, labels: {amd.com/gpu.product-name: AMD_Instinct_MI250, amd.com/gpu.vram: 64G}}, status: *amd}
      - {apiVersion: v1, kind: Node, metadata: {name: split, labels: {amd.com/gpu.product-name: MI300X, amd.com/gpu.vram: 192G, amd.com/compute-memory-partition: cpx_nps4}}, status: *amd}
  - expect: {bound: {second: old}}
  - restart: scheduler
  - pods: {name: other-0..1, spec: *class}
  - expect: {bound: {other-0: new}, pending: {other-1: 2 have GPUs of another or an unknown kind}}
