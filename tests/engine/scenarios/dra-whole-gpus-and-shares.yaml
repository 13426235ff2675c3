kind: Scenario
description: Whole GPUs are not shared where the driver lets a claim consume no memory, whoever else asks.
settings: {gpuShares: {route: dra}}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {extendedResourceName: nvidia.com/gpu}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec:
          driver: gpu.nvidia.com
          nodeName: n1
          pool: {name: n1, generation: 1, resourceSliceCount: 1}
          devices:
            - {name: gpu-0, allowMultipleAllocations: true, capacity: &free {memory: {value: 40Gi, requestPolicy: {default: '0', validRange: {min: '0', step: 1Mi}}}}}
            - {name: gpu-1, allowMultipleAllocations: true, capacity: *free}
            - {name: gpu-2, allowMultipleAllocations: true, capacity: *free}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: any}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: any}, spec: {resourceName: example.com/gpu, route: dra}}
  - pods: {name: by-class, spec: &whole {containers: [{name: main, image: none, resources: {limits: {example.com/gpu: 1}}}]}}
  - pods: {name: by-resource-0..1, gpus: 1}
  - expect: {bound: by-class by-resource-0..1}
  - restart: scheduler
  - pods: {name: modest-0..1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: any}]}}
  - expect: {pending: {modest-0..1: free devices}}
  - succeed: by-resource-0
  - expect: {bound: modest-0..1}
  - pods: {name: later, spec: *whole}
  - expect: {pending: {later: free devices}}
  - succeed: modest-0..1
  - expect: {bound: later}
---
kind: Scenario
description: A fraction takes its part of the memory, so it does not share a GPU with a pod that needs most of that.
settings: {gpuShares: {route: dra, sharesPerGpu: 4}}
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
            - name: gpu-0
              allowMultipleAllocations: true
              capacity:
                memory: {value: 40Gi, requestPolicy: {default: '0', validRange: {min: '0', step: 1Mi}}}
                shares: {value: '4', requestPolicy: {default: '1', validRange: {min: '1', max: '4', step: '1'}}}
  - pods: {name: half, annotations: {muster.dev/gpu-fraction: '0.5'}}
  - expect: {bound: half}
  - restart: scheduler
  - pods: {name: too-much, annotations: {muster.dev/gpu-memory: 21Gi}}
  - pods: {name: the-rest, annotations: {muster.dev/gpu-memory: 20Gi}}
  - expect: {bound: the-rest, pending: {too-much: free devices}}
---
kind: Scenario
description: Fractions need no capacity named shares, four quarters fit an odd size, and a preemptor gets the GPU whole.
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
          devices:
            - {name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 23027Mi, requestPolicy: {default: 23027Mi, validRange: {min: 1Mi, step: 1Mi}}}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 1}}}
  - pods: {name: quarter-0..3, queue: team, annotations: {muster.dev/gpu-fraction: '0.25'}}
  - expect: {bound: quarter-0..3, status: {Queue/team: {used: {nvidia.com/gpu: 1}}}}
  - pods: {name: fifth, annotations: {muster.dev/gpu-fraction: '0.01'}}
  - expect: {pending: {fifth: free devices}}
  - pods: {name: urgent, priority: 100, annotations: {muster.dev/gpu-count: '1'}}
  - expect: {bound: urgent, evicted: quarter-0..3, pending: fifth}
