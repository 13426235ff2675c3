kind: Scenario
description: A pod whose claim has a quarantined device moves to a healthy one that is held for it.
simulatorOnly: It needs the controller that makes claims; the end-to-end tests run that.
anchors:
  - &claims {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec:
          driver: gpu.nvidia.com
          nodeName: n1
          pool: {name: n1, generation: 1, resourceSliceCount: 1}
          devices:
            - {name: gpu-0, attributes: {uuid: {string: GPU-0}}}
            - {name: gpu-1, attributes: {uuid: {string: GPU-1}}}
            - {name: gpu-2, attributes: {uuid: {string: GPU-2}}}
  - pods: [{name: a, owned: true, spec: *claims}, {name: b, owned: true, spec: *claims}]
  - expect: {bound: a b}
  - slowToStop: a
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined}, {uuid: GPU-1}, {uuid: GPU-2}]}
  - expect: {evicted: a, events: {a: {reason: GpuQuarantined, message: A place on n1 is held}}}
  - pods: {name: other, spec: *claims}
  - expect: {pending: other}
  - stop: a
  - expect: {bound: a b, pending: other, evicted: a}
