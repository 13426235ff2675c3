kind: Scenario
description: Nothing is allocated from a pool, and nobody is preempted for it, until all its slices are published.
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: first}, spec: {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}]}}
  - pods: {name: low, spec: &claim {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}}
  - expect: {bound: low}
  - patch: {ResourceSlice/first: {spec: {pool: {generation: 2, resourceSliceCount: 2}}}}
  - pods: {name: urgent, priority: 100, spec: *claim}
  - expect: {bound: low, pending: urgent}
  - succeed: low
  - expect: {pending: {urgent: not fully published}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: second}, spec: {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1, generation: 2, resourceSliceCount: 2}, devices: [{name: gpu-1}]}}
  - expect: {bound: urgent}
---
kind: Scenario
description: A pod says why a device that matches is passed over, and starts once its node can skip node operations.
steps:
  - nodes: {name: n1 n2 n3, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n1}, spec: {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, bindingConditions: [Attached], bindingFailureConditions: [Failed]}]}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n2}, spec: {driver: gpu.nvidia.com, nodeName: n2, pool: {name: n2, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, consumesCounters: [{counterSet: gpu, compatibilityGroups: [mig], counters: {}}]}]}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n3}, spec: {driver: gpu.nvidia.com, nodeName: n3, pool: {name: n3, generation: 1, resourceSliceCount: 1}, skipNodeOperations: ['*'], devices: [{name: gpu-0}]}}
  - pods: {name: p, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}}
  - expect: {pending: {p: [binding conditions, compatibility groups, DRAOptionalNodeOperations, '!lack devices']}}
  - patch: {Node/n3: {status: {declaredFeatures: [DRAOptionalNodeOperations]}}}
  - expect: {bound: {p: n3}}
