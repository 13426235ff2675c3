kind: Scenario
description: A class becomes a claim for matching devices, which count against the queue's GPUs.
simulatorOnly: No controller makes claims from templates there.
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
          devices:
            - {name: gpu-0, attributes: {productName: {string: NVIDIA A100 80GB}}, capacity: {memory: {value: 80Gi}}}
            - {name: gpu-1, attributes: {productName: {string: NVIDIA A10}}, capacity: {memory: {value: 24Gi}}}
            - {name: gpu-2, attributes: {productName: {string: NVIDIA A10}}, capacity: {memory: {value: 24Gi}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 1}}}
      - apiVersion: muster.dev/v1
        kind: ResourceClass
        metadata: {name: a10}
        spec: {resourceName: example.com/a10, route: dra, selector: {models: [A10], minMemory: 16Gi}}
  - pods:
      name: team-0..1
      queue: team
      spec: &ask {containers: [{name: main, image: none, resources: {limits: {example.com/a10: 1}}}]}
  - pods: {name: other-0..1, spec: *ask}
  - expect:
      bound: team-0 other-0
      pending: {team-1: [1 nvidia.com/gpu, limit of 1], other-1: free devices}
      status: {Queue/team: {used: {nvidia.com/gpu: 1, example.com/a10: 1}}}
