kind: Scenario
description: A reservation keeps GPUs on a DRA node from other claims, also after a restart, and its owner draws on them.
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
        spec: {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1}, devices: [{name: a}, {name: b}]}
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: demo}
        spec: {owners: {matchLabels: {team: demo}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 1}}], ttl: 1h}
  - wait: 2s
  - pods: {name: first, spec: *claim}
  - expect: {bound: first}
  - pods: {name: second, spec: *claim}
  - restart: scheduler
  - expect: {pending: {second: held}}
  - pods: {name: owner, labels: {team: demo}, spec: *claim}
  - expect: {bound: owner, neverBound: second}
