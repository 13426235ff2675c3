kind: Scenario
description: A kept place, which counts GPUs, does not take the device that another pod has preempted for.
anchors:
  - &any {resourceClaims: [{name: gpu, resourceClaimTemplateName: any}]}
  - &large {resourceClaims: [{name: gpu, resourceClaimTemplateName: large}]}
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: any}
        spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: large}
        spec:
          spec:
            devices:
              requests:
                - name: gpu
                  exactly:
                    deviceClassName: gpu.nvidia.com
                    selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].large"}}]
      - apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {name: n1}
        spec:
          driver: gpu.nvidia.com
          nodeName: n1
          pool: {name: n1}
          devices:
            - {name: a, attributes: &big {type: {string: gpu}, large: {bool: true}}}
            - {name: b, attributes: *big}
            - {name: c, attributes: &small {type: {string: gpu}, large: {bool: false}}}
            - {name: d, attributes: *small}
            - {name: e, attributes: *small}
            - {name: f, attributes: *small}
  - pods: {name: low-0..1, spec: *large}
  - expect: {bound: low-0..1}
  - pods: {name: a-0..1, gang: a, owned: true, priority: 10, spec: *any}
  - expect: {bound: a-0..1}
  - slowToStop: low-0..1
  - pods: {name: urgent-0..1, gang: urgent, priority: 10, spec: *large}
  - expect: {evicted: low-0..1}
  - delete: a-1
  - stop: low-0
  - pods: {name: a-2, gang: a, min: 2, owned: true, priority: 10, spec: *large}
  - wait: 5s
  - stop: low-1
  - expect: {bound: urgent-0..1, neverBound: a-2}
---
kind: Scenario
description: A spare member that has preempted does not start once its subgroup has lost the rest.
anchors:
  - &first {scheduling.k8s.io/group-name: g}
steps:
  - nodes: {name: n1..4}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 2, subGroupPolicy: [{name: part, subGroupSize: 2, minSubGroups: 1, matchLabelKeys: [part]}]}
  - pods: {name: a-0..1, gpus: 8, priority: 10, labels: {part: a}, annotations: *first}
  - pods: {name: low-0..1, gpus: 8}
  - expect: {bound: a-0..1 low-0..1}
  - slowToStop: low-0..1
  - pods: {name: b-0..1, gpus: 8, priority: 10, labels: {part: b}, annotations: *first}
  - expect: {evicted: low-0..1}
  - delete: b-1
  - stop: low-0..1
  - wait: 1m
  - expect: {bound: a-0..1, neverBound: b-0}
---
kind: Scenario
description: An owner is not started only to be stopped for the next reservation, unless it declares that it ends in time.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply:
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: first}
        spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 1h}
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: firmware}
        spec: {nodes: {matchLabels: {rack: a}}, start: now+1h, ttl: 1h}
  - wait: 55m
  - pods: {name: slow, gpus: 1, labels: {team: x}, spec: &long_grace {terminationGracePeriodSeconds: 600}}
  - pods: {name: brief, gpus: 1, labels: {team: x}, annotations: {muster.dev/max-runtime: 2m}, spec: *long_grace}
  - pods: {name: quick, gpus: 1, labels: {team: x}}
  - wait: 1m
  - expect: {bound: brief quick, neverBound: slow}
