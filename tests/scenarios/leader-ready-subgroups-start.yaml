kind: Scenario
description: Each subgroup of a LeaderReady replica goes to a pool of its own that holds all its pods.
steps:
  - nodes: [{name: a1..2, labels: {pool: a}}, {name: b1, labels: {pool: b}}, {name: c1..2, labels: {pool: c}}]
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm, annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: pool}}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 4
          subGroupPolicy: {subGroupSize: 2}
          workerTemplate: {spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}
  - expect: {bound: {llm-0 llm-0-1..3: a1..2 c1..2}}
