kind: Scenario
description: A kept place keeps a GPU for its member's next claim, also after a restart.
simulatorOnly: It needs the controller that makes and clears ResourceClaims.
anchors:
  - &claim {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec:
          driver: gpu.nvidia.com
          nodeName: n1
          pool: {name: n1}
          devices: [{name: a, attributes: {type: {string: gpu}}}, {name: b, attributes: {type: {string: gpu}}}]
  - pods: {name: a-0..1, gang: a, owned: true, spec: *claim}
  - expect: {bound: a-0..1}
  - pods: {name: rival, spec: *claim}
  - delete: a-1
  - expect: {absent: a-1, pending: rival}
  - restart: scheduler
  - expect: {pending: rival}
  - pods: {name: a-2, gang: a, min: 2, owned: true, spec: *claim}
  - expect: {bound: a-2, neverBound: rival}
