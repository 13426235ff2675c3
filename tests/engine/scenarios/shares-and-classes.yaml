kind: Scenario
description: The heaviest queue of a branch pays for its fair share, not the youngest pod.
settings: {preemption: {mode: 'on', fairShare: true}}
steps:
  - nodes: {name: n1}
  - apply: [{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: da db}, spec: {}}, {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a1 a2}, spec: {parent: da}}, {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b1}, spec: {parent: db}}]
  - pods: {name: a1-0..6, gpus: 1, queue: a1, owned: true}
  - wait: 10m
  - pods: {name: a2, gpus: 1, queue: a2, owned: true}
  - wait: 10m
  - pods: {name: b1, gpus: 1, queue: b1}
  - wait: 10m
  - expect: {count: {a2: {evicted: 0}, a1-*: {evicted: 1}}}
---
kind: Scenario
description: A limit on one class does not keep a pod of another off a mixed node.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply: [{apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: GPU-n1-0, model: NVIDIA H100, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-1, model: NVIDIA H100, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-2, model: NVIDIA H100, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-3, model: NVIDIA H100, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-4, model: NVIDIA T4, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-5, model: NVIDIA T4, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-6, model: NVIDIA T4, memory: 80Gi, health: Healthy}, {uuid: GPU-n1-7, model: NVIDIA T4, memory: 80Gi, health: Healthy}]}}, {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: h100}, spec: {resourceName: example.com/h100, route: direct, selector: {models: [H100]}}}, {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: t4}, spec: {resourceName: example.com/t4, route: direct, selector: {models: [T4]}}}, {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {classLimits: {h100: 0}}}]
  - pods: {name: p, queue: q, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/t4: 1}}}]}}
  - expect: {bound: p}
---
kind: Scenario
description: Nor does it through DRA.
steps:
  - nodes: {name: n1, gpus: 0}
  - apply: [{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}, {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n1}, spec: {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, attributes: {productName: {string: NVIDIA H100}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-1, attributes: {productName: {string: NVIDIA H100}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-2, attributes: {productName: {string: NVIDIA H100}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-3, attributes: {productName: {string: NVIDIA H100}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-4, attributes: {productName: {string: NVIDIA T4}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-5, attributes: {productName: {string: NVIDIA T4}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-6, attributes: {productName: {string: NVIDIA T4}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}, {name: gpu-7, attributes: {productName: {string: NVIDIA T4}, type: {string: gpu}}, capacity: {memory: {value: 80Gi}}}]}}, {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: h100}, spec: {resourceName: example.com/h100, route: dra, selector: {models: [H100]}}}, {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: t4}, spec: {resourceName: example.com/t4, route: dra, selector: {models: [T4]}}}, {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {classLimits: {h100: 0}}}]
  - pods: {name: p, queue: q, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/t4: 1}}}]}}
  - expect: {bound: p}
---
kind: Scenario
description: A limit on a class that does not exist is reported.
steps:
  - nodes: {name: n1, labels: {nvidia.com/gpu.product: NVIDIA-H100, nvidia.com/gpu.count: '8'}}
  - apply: [{apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: h100}, spec: {resourceName: example.com/h100, route: devicePlugin, selector: {models: [H100]}}}, {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {classLimits: {H100: 1}}}]
  - expect: {status: {Queue/q: {message: no such ResourceClass}}}
---
kind: Scenario
description: The pods of a deleted Job keep its queue and wait, until they are collected.
steps:
  - nodes: {name: n1}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 1}}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: big, labels: {muster.dev/queue: q}}
        spec: {template: {spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
  - expect: {pending: big-0}
  - delete: Job/big
  - expect: {neverBound: big-0}
