kind: Scenario
description: An LWS group that restarts whole gets back the rack of each subgroup.
steps:
  - nodes: [{name: a1..2, labels: {rack: a}}, {name: b1..2, labels: {rack: b}}]
  - &submit
    apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm, annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}}
      spec:
        leaderWorkerTemplate:
          size: 4
          subGroupPolicy: {subGroupSize: 2}
          workerTemplate:
            spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}
  - expect: {bound: llm-0 llm-0-1..3}
  - pods: {name: rival, gpus: 8}
  - delete: llm-0 llm-0-1..3
  - expect: {absent: llm-0 llm-0-1..3, pending: {rival: held}}
  - *submit
  - expect: {bound: llm-0 llm-0-1..3, neverBound: rival}
