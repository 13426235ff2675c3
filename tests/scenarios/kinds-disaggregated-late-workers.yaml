kind: Scenario
description: Where a DisaggregatedSet's workers follow their leader, each replica is a gang, with places held for them.
anchors:
  - &role {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
steps:
  - nodes: {name: n1..3}
  - apply:
      apiVersion: disaggregatedset.x-k8s.io/v1
      kind: DisaggregatedSet
      metadata: {name: d}
      spec: {roles: [{name: decode, spec: *role}, {name: prefill, spec: *role}]}
  - expect: {count: {d-*: {bound: 2, pending: 1}}}
  - nodes: {name: n4}
  - expect: {count: {d-*: {bound: 4}}}
