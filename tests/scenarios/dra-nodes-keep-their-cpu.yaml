kind: Scenario
description: Pods that need no GPU stay off a node whose GPUs only claims can ask for.
simulatorOnly: it needs the controller that makes ResourceClaims
steps:
  - nodes: {name: plain, gpus: 0, cpu: 64}
  - nodes: {name: dra, gpus: 0, cpu: 16}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: dra}
        spec: {driver: gpu.example.com, nodeName: dra, pool: {name: dra}, devices: [{name: a}, {name: b}]}
  - pods: {name: web, cpu: 14}
  - expect: {bound: {web: plain}}
  - pods:
      {name: worker, gang: job, cpu: 2, annotations: &two {muster.dev/min-members: "2"},
       spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}}
  - pods: {name: ps, gang: job, cpu: 14, annotations: *two}
  - expect: {bound: {worker: dra, ps: plain}}
