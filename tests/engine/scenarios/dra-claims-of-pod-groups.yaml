kind: Scenario
description: The pods of a PodGroup share the claim that it owns, pay for it once, and give it up when preempted.
steps:
  - nodes: {name: n1 n2, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n2}, spec: {driver: gpu.nvidia.com, nodeName: n2, pool: {name: n2, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}]}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 1}}}
  - pods: {name: w-0..2, queue: team, spec: &member {schedulingGroup: {podGroupName: job}, resourceClaims: &claims [{name: gpu, resourceClaimTemplateName: one}]}}
  - apply: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: job}, spec: {schedulingPolicy: {gang: {minCount: 3}}, resourceClaims: *claims}}
  - expect: {bound: {w-0..2: n2}, status: {Queue/team: {used: {nvidia.com/gpu: 1}}}}
  - restart: scheduler
  - pods: {name: w-3, queue: team, spec: *member}
  - expect: {bound: {w-3: n2}, status: {Queue/team: {used: {nvidia.com/gpu: 1}}}}
  - pods: {name: urgent, priority: 100, spec: {resourceClaims: *claims}}
  - expect: {bound: urgent, evicted: w-0..3}
---
kind: Scenario
description: A group's claim serves more pods than a claim can list, and an entry that the group lacks is each pod's own.
steps:
  - nodes: {name: n-0..3, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: channel}, spec: {}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: fabric}, spec: {driver: fabric.example.com, allNodes: true, pool: {name: fabric, generation: 1, resourceSliceCount: 1}, devices: [{name: c0}, {name: c1}]}}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: channel, exactly: {deviceClassName: channel}}]}}}}
      - {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: job}, spec: {schedulingPolicy: {gang: {minCount: 260}}, resourceClaims: &claims [{name: all, resourceClaimTemplateName: one}]}}
  - pods: {name: w-0..259, cpu: 100m, spec: {schedulingGroup: {podGroupName: job}, resourceClaims: *claims}}
  - expect: {bound: w-0..259}
  - pods: {name: own-0..1, spec: {schedulingGroup: {podGroupName: job}, resourceClaims: [{name: own, resourceClaimTemplateName: one}]}}
  - expect: {count: {own-*: {bound: 1, pending: 1}}}
---
kind: Scenario
description: Under disruptionMode all, a member beyond the minimum is not evicted without the rest.
steps:
  - nodes: {name: n1, gpus: 3}
  - apply: {apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: job}, spec: {schedulingPolicy: {gang: {minCount: 2}}, disruptionMode: {all: {}}}}
  - pods: {name: w-0..2, gpus: 1, spec: {schedulingGroup: {podGroupName: job}}}
  - expect: {bound: w-0..2}
  - pods: {name: urgent, gpus: 1, priority: 100}
  - expect: {bound: urgent, evicted: w-0..2}
