kind: Scenario
description: A preemptor evicts only the pod whose claim it needs, and the freed device is kept for it.
simulatorOnly: it needs the controller that makes and clears ResourceClaims
anchors:
  - &claim {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec: {driver: gpu.example.com, nodeName: n1, pool: {name: n1}, devices: [{name: a}, {name: b}]}
  - pods: {name: low, priority: 1, spec: *claim}
  - pods: {name: middle, priority: 5, spec: *claim}
  - expect: {bound: low middle}
  - pods: {name: waiting, priority: 1, spec: *claim}
  - slowToStop: low
  - pods: {name: urgent, priority: 100, spec: *claim}
  - expect: {evicted: low, nominated: {urgent: n1}}
  - stop: low
  - expect: {bound: urgent middle, neverBound: waiting, evicted: low}
