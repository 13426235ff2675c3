kind: Scenario
description: An accelerator from the config file has classes and cordons like any other.
settings:
  accelerators:
    example.com/npu: {modelLabels: [example.com/model], memoryLabel: example.com/mib, otherNames: [example.com/npu-*]}
anchors:
  - &npus {allocatable: {cpu: 8, example.com/npu: 1, example.com/npu-core: 4}}
steps:
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: small, labels: {example.com/model: X1, example.com/mib: "8192"}}, status: *npus}
      - {apiVersion: v1, kind: Node, metadata: {name: large bad, labels: {example.com/model: X1, example.com/mib: "32768"}}, status: *npus}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: bad}, spec: {cordoned: [a]}, status: {gpus: [{uuid: a, model: X1, memory: 32Gi}]}}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: big}
        spec: {resourceName: example.com/big, accelerator: example.com/npu, selector: {models: [X1], minMemory: 16Gi}}
  - pods: {name: w-0..1, spec: {containers: [{name: c, image: none, resources: {limits: {example.com/big: 1}}}]}}
  - pods: {name: core-0..2, spec: {containers: [{name: c, image: none, resources: {limits: {example.com/npu-core: 4}}}]}}
  - expect: {bound: {w-0: large, core-0..1: small large}, pending: {w-1 core-2: cordoned GPU}}
---
kind: Scenario
description: A reservation books a class of TPUs, and one of a whole node books that node's own devices.
anchors:
  - &tpus {allocatable: {cpu: 8, google.com/tpu: 4}}
  - &ask {containers: [{name: c, image: none, resources: {limits: {google.com/tpu: 4}}}]}
steps:
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: v4, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v4-podslice}}, status: *tpus}
      - {apiVersion: v1, kind: Node, metadata: {name: v5, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice}}, status: *tpus}
      - {apiVersion: v1, kind: Node, metadata: {name: whole, labels: {use: demo}}, status: *tpus}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: v5}, spec: {resourceName: google.com/tpu.v5, selector: {models: [v5p]}}}
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: class}
        spec: {owners: {matchLabels: {team: a}}, shapes: [{count: 1, requests: {google.com/tpu.v5: 4}}], ttl: 1h}
      - {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: node}, spec: {nodes: {matchLabels: {use: demo}}, ttl: 1h}}
  - expect:
      status:
        Reservation/class: {phase: Active, nodes: v5, left: {google.com/tpu: 4, nvidia.com/gpu: 0}}
        Reservation/node: {phase: Active, left: {google.com/tpu: 4, nvidia.com/gpu: 0}}
  - pods: {name: other-0..1, spec: *ask}
  - pods: {name: owner, labels: {team: a}, spec: {containers: [{name: c, image: none, resources: {limits: {google.com/tpu.v5: 4}}}]}}
  - expect: {bound: {other-0: v4, owner: v5}, pending: other-1}
---
kind: Scenario
description: Fair share takes back each vendor's GPUs apart from the other's.
settings: {preemption: {fairShare: true}}
anchors:
  - &amd {containers: [{name: c, image: none, resources: {limits: {amd.com/gpu: 2}}}]}
steps:
  - nodes: {name: nvidia}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: amd}, status: {allocatable: {cpu: 8, amd.com/gpu: 4}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a b}, spec: {}}
  - pods: {name: a-0..1, queue: a, owned: true, spec: *amd}
  - pods: {name: cuda, queue: b, gpus: 8}
  - expect: {bound: a-0..1 cuda}
  - pods: {name: b-0..1, queue: b, spec: *amd}
  - wait: 1m
  - expect: {count: {a-0..1: {bound: 1, evicted: 1}, b-0..1: {bound: 1}}}
