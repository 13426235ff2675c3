kind: Scenario
description: A gang with claims finds the one rack that has devices for all of it, among many that have too few.
simulatorOnly: it needs the controller that makes and clears ResourceClaims
steps:
  - nodes:
      - {name: a, gpus: 0, labels: {topology.kubernetes.io/rack: a}}
      - {name: b, gpus: 0, labels: {topology.kubernetes.io/rack: b}}
      - {name: c, gpus: 0, labels: {topology.kubernetes.io/rack: c}}
      - {name: d, gpus: 0, labels: {topology.kubernetes.io/rack: d}}
      - {name: e, gpus: 0, labels: {topology.kubernetes.io/rack: e}}
      - {name: f, gpus: 0, labels: {topology.kubernetes.io/rack: f}}
      - {name: g, gpus: 0, labels: {topology.kubernetes.io/rack: g}}
      - {name: h, gpus: 0, labels: {topology.kubernetes.io/rack: h}}
      - {name: i, gpus: 0, labels: {topology.kubernetes.io/rack: i}}
      - {name: j, gpus: 0, labels: {topology.kubernetes.io/rack: j}}
      - {name: z1..2, gpus: 0, labels: {topology.kubernetes.io/rack: z}}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: a}
        spec: {driver: gpu.example.com, nodeName: a, pool: {name: a}, devices: [{name: gpu}]}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: b}
        spec: {driver: gpu.example.com, nodeName: b, pool: {name: b}, devices: [{name: gpu}]}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: z1}
        spec: {driver: gpu.example.com, nodeName: z1, pool: {name: z1}, devices: [{name: gpu}]}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: z2}
        spec: {driver: gpu.example.com, nodeName: z2, pool: {name: z2}, devices: [{name: gpu}]}
  - pods: {name: job-0..1, gang: job, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]}}
  - expect: {bound: {job-0..1: z1..2}}
