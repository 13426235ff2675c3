kind: Scenario
description: On the DRA route a share is consumable capacity, and counts as its part of a GPU.
simulatorOnly: It needs a feature gate.
settings: {gpuShares: {route: dra}}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec:
          driver: gpu.nvidia.com
          nodeName: n1
          pool: {name: n1, generation: 1, resourceSliceCount: 1}
          devices: [{name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 24Gi}}}]
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {}}
  - pods: {name: s-0..2, queue: team, annotations: {muster.dev/gpu-memory: 12Gi}}
  - expect: {bound: s-0..1, pending: s-2, status: {Queue/team: {used: {nvidia.com/gpu: 1}}}}
