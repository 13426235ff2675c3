kind: Scenario
description: Prefill and decode of one slice go to the rack that holds both, not to the tighter one that holds either.
anchors:
  - &role {leaderWorkerTemplate: {workerTemplate: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
steps:
  - nodes: [{name: a1..2, labels: {rack: a}}, {name: b1..2, labels: {rack: b}}]
  - pods: {name: other, gpus: 8, node: a1}
  - apply:
      apiVersion: disaggregatedset.x-k8s.io/v1
      kind: DisaggregatedSet
      metadata: {name: d}
      spec:
        placementPolicy: {type: ExclusiveSlice, topology: rack}
        roles: [{name: prefill, spec: *role}, {name: decode, spec: *role}]
  - expect: {bound: {d-0-prefill-0 d-0-decode-0: b1..2}}
