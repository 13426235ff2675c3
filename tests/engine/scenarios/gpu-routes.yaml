kind: Scenario
description: A gang of one class spans all three routes, and only a DRA node gives a claim.
anchors:
  - &ask {containers: [{name: main, image: none, resources: {limits: {example.com/any: 1}}}]}
  - &bare {allocatable: {cpu: 8}}
  - &h100 {productName: {string: NVIDIA H100}}
steps:
  - nodes: {name: plugin, gpus: 1, labels: {nvidia.com/gpu.product: NVIDIA-H100, nvidia.com/gpu.count: "1"}}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: direct, labels: {muster.dev/gpu-route: direct}}, status: *bare}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: direct}, status: {gpus: [{uuid: GPU-0, model: NVIDIA H100}]}}
      - {apiVersion: v1, kind: Node, metadata: {name: dra mixed}, status: *bare}
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: dra}
        spec: {driver: gpu.nvidia.com, nodeName: dra, pool: {name: dra}, devices: [{name: a, attributes: *h100}]}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: mixed}
        spec:
          driver: gpu.nvidia.com
          nodeName: mixed
          pool: {name: mixed}
          devices: [{name: a, attributes: *h100}, {name: b, attributes: {productName: {string: Tesla T4}}}]
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any}, spec: {resourceName: example.com/any, routes: [devicePlugin, dra, direct], selector: {models: [H100]}}}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: two}, spec: {resourceName: example.com/two, routes: [devicePlugin, dra], selector: {models: [H100]}}}
  - pods: {name: w-0..2, gang: w, spec: *ask}
  - expect: {pending: {w-0: 2 serve GPUs only to resource claims}}
  - patch: {DeviceClass/gpu.nvidia.com: {spec: {extendedResourceName: nvidia.com/gpu}}}
  - expect: {bound: {w-0..2: plugin direct dra}, differentNodes: [w-0..2]}
  - restart: scheduler
  - pods: {name: two-0..2, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/two: 1}}}]}}
  - expect: {pending: two-0..2}
  - succeed: w-0..2
  - expect: {bound: {two-0..1: plugin dra}, pending: {two-2: [route that its class does not list, another or an unknown kind]}}
---
kind: Scenario
description: Late members and a reservation of a class with several routes are held on each of them.
anchors:
  - &ask {schedulerName: muster, containers: [{name: main, image: none, resources: {limits: {example.com/any: 1}}}]}
  - &direct {muster.dev/gpu-route: direct}
steps:
  - nodes: {name: plugin, gpus: 2}
  - apply:
      - {apiVersion: v1, kind: Node, metadata: {name: direct, labels: *direct}, status: {allocatable: {cpu: 8}}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: direct}, status: {gpus: [{uuid: GPU-0}, {uuid: GPU-1}]}}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any}, spec: {resourceName: example.com/any, routes: [devicePlugin, direct]}}
  - slowToStart: llm-0
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm}
      spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 4, workerTemplate: {spec: *ask}}}
  - expect: {bound: llm-0, absent: llm-0-1}
  - pods: {name: whole, gpus: 1}
  - pods: {name: share, annotations: {muster.dev/gpu-fraction: "0.5"}}
  - expect: {pending: {whole share: held}}
  - ready: llm-0
  - expect: {bound: llm-0-1..3}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: demo}
      spec: {owners: {matchLabels: {team: demo}}, shapes: [{count: 2, requests: {example.com/any: 2}}], ttl: 1h}
  - delete: LeaderWorkerSet/llm
  - expect: {status: {Reservation/demo: {phase: Active, left: {nvidia.com/gpu: 4}}}}
  - pods: {name: owner-0..3, labels: {team: demo}, spec: *ask}
  - expect: {bound: owner-0..3, neverBound: whole share}
---
kind: Scenario
description: A pod that could go to any route waits if its owner has written an assignment, as not every bind replaces it.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any}, spec: {resourceName: example.com/any, routes: [devicePlugin, direct]}}
  - pods: {name: p, spec: {schedulingGates: [{name: wait}], containers: [{name: main, image: none, resources: {limits: {example.com/any: 1}}}]}}
  - patch: {p: {metadata: {annotations: {muster.dev/cdi-devices: runtime.nvidia.com/gpu=all}}, spec: {schedulingGates: null}}}
  - expect: {pending: {p: only Muster sets}}
---
kind: Scenario
description: A pod whose variable reads the bare UUIDs, as older webhooks wrote it, is bound and counted.
anchors:
  - &old
    containers:
      - name: main
        image: none
        env: [{name: NVIDIA_VISIBLE_DEVICES, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['muster.dev/gpus']"}}}]
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-0}, {uuid: GPU-1}]}}
  - pods: {name: running, node: n1, annotations: {muster.dev/gpu-count: "1", muster.dev/gpus: GPU-0}, spec: *old}
  - pods: {name: waiting, annotations: {muster.dev/gpu-count: "1"}, spec: *old}
  - pods: {name: new, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {waiting: GPU-1}, pending: {new: lacks GPUs}}
