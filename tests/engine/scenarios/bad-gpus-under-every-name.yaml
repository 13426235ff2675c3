kind: Scenario
description: A bad GPU blocks the names that could hand it out, and no others.
anchors:
  - &slice {containers: [{name: c, image: none, resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]}
steps:
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 8, nvidia.com/gpu: 2, nvidia.com/mig-1g.10gb: 7}}}
      - apiVersion: muster.dev/v1
        kind: GpuNode
        metadata: {name: n1}
        spec: {cordoned: [GPU-a]}
        status: {gpus: [{uuid: GPU-a, mig: true}, {uuid: GPU-b}, {uuid: GPU-c}]}
  - pods: {name: slice, spec: *slice}
  - pods: {name: whole, gpus: 1}
  - expect: {bound: whole, pending: {slice: cordoned GPU}}
  - patch: {GpuNode/n1: {spec: {cordoned: [GPU-b]}}}
  - expect: {bound: slice}
  - pods: {name: later, gpus: 1}
  - expect: {pending: {later: cordoned GPU}}
---
kind: Scenario
description: Work moves off a bad GPU in MIG mode, whose other slices stay unused.
anchors:
  - &slices {allocatable: {cpu: 8, nvidia.com/mig-1g.10gb: 7}}
  - &slice {containers: [{name: c, image: none, resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]}
steps:
  - apply: {apiVersion: v1, kind: Node, metadata: {name: n1}, status: *slices}
  - pods: {name: job, owned: true, spec: *slice}
  - expect: {bound: {job: n1}}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: n2}, status: *slices}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-a, mig: true, health: Quarantined, users: [default/job]}]}}
  - expect: {evicted: job, bound: {job: n2}}
---
kind: Scenario
description: A user does not keep others off a bad GPU that is shared, or whose slices go by the name of whole GPUs.
settings: {gpuHealth: {evict: false}}
steps:
  - nodes: {name: single, gpus: 2}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: shared}, status: {allocatable: {cpu: 8, nvidia.com/gpu.shared: 4}}}
  - pods: {name: user, gpus: 1, node: single}
  - apply:
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: shared}, spec: {cordoned: [GPU-a]}, status: {gpus: [{uuid: GPU-a}]}}
      - apiVersion: muster.dev/v1
        kind: GpuNode
        metadata: {name: single}
        spec: {cordoned: [GPU-b]}
        status: {gpus: [{uuid: GPU-b, mig: true, users: [default/user]}, {uuid: GPU-c, mig: true, users: []}]}
  - pods: {name: turn, spec: {containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu.shared: 1}}}]}}
  - pods: {name: slice, gpus: 1}
  - expect: {pending: {turn slice: cordoned GPU}}
---
kind: Scenario
description: On a node with two vendors, a bad GPU blocks its own vendor's names, and its user moves.
anchors:
  - &amd {containers: [{name: c, image: none, resources: {limits: {amd.com/gpu: 1}}}]}
steps:
  - apply: {apiVersion: v1, kind: Node, metadata: {name: both}, status: {allocatable: {cpu: 8, nvidia.com/gpu: 1, amd.com/gpu: 2}}}
  - pods: {name: rocm, owned: true, spec: *amd}
  - expect: {bound: {rocm: both}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: both}
      status: {gpus: [{uuid: a, model: AMD Instinct MI300X, health: Quarantined, users: [default/rocm]}, {uuid: b, model: AMD Instinct MI300X}]}
  - pods: {name: cuda, gpus: 1}
  - wait: 5s
  - expect: {evicted: rocm, bound: cuda, pending: {rocm: cordoned GPU}}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: spare}, status: {allocatable: {cpu: 8, amd.com/gpu: 2}}}
  - expect: {bound: {rocm: spare}}
---
kind: Scenario
description: The direct route hands out neither another vendor's GPUs, nor those in MIG mode, nor any that a plugin offers.
anchors:
  - &direct {muster.dev/gpu-route: direct}
steps:
  - nodes: {name: amd mig, gpus: 0, labels: *direct}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: shared, labels: *direct}, status: {allocatable: {cpu: 8, nvidia.com/gpu.shared: 4}}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: amd}, status: {gpus: [{uuid: a, model: AMD Instinct MI300X}]}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: mig}, status: {gpus: [{uuid: GPU-b, mig: true}]}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: shared}, status: {gpus: [{uuid: GPU-c}]}}
  - pods: {name: share, annotations: {muster.dev/gpu-fraction: "0.5"}}
  - expect: {pending: {share: [2 do not serve the direct route, GPUs of that kind]}}
