kind: Scenario
description: Workers that do not exist yet have the devices of their claim template held for them.
simulatorOnly: it needs the controller that makes and clears ResourceClaims
anchors:
  - &claims [{name: gpu, resourceClaimTemplateName: one}]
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
  - pods: {name: blocker, spec: {resourceClaims: *claims}}
  - slowToStart: llm-0
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 2
          workerTemplate:
            spec: {schedulerName: muster, containers: [{name: main, image: none}], resourceClaims: *claims}
  - expect: {bound: blocker, pending: llm-0}
  - delete: blocker
  - expect: {bound: llm-0, absent: llm-0-1}
  - pods: {name: other, spec: {resourceClaims: *claims}}
  - expect: {pending: other}
  - ready: llm-0
  - expect: {bound: llm-0-1, neverBound: other}
