kind: Scenario
description: A gang's claims go on the one node that holds them all, and a lone claim on the tightest.
simulatorOnly: it needs the controller that makes and clears ResourceClaims
anchors:
  - &claim {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}
steps:
  - nodes: {name: n1..3, gpus: 0}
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
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n2}
        spec: {driver: gpu.example.com, nodeName: n2, pool: {name: n2}, devices: [{name: a}, {name: b}, {name: c}]}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n3}
        spec: {driver: gpu.example.com, nodeName: n3, pool: {name: n3}, devices: [{name: a}]}
  - pods: {name: job-0..2, gang: job, spec: *claim}
  - expect: {bound: {job-0..2: n2}}
  - pods: {name: lone, spec: *claim}
  - expect: {bound: {lone: n3}}
  - pods: {name: next-0..2, gang: next, spec: *claim}
  - expect: {pending: {next-0..2: ["needs 3 x 1 gpu device; 2 fit", free devices]}}
  - {restart: scheduler, succeed: lone}
  - expect: {bound: {next-0..2: n1 n3}}
