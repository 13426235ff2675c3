kind: Scenario
description: Higher priority takes a group with held places as a whole, leader included.
steps:
  - nodes: {name: n1..3}
  - slowToStart: llm-0
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 3
          workerTemplate:
            spec:
              schedulerName: muster
              containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: llm-0}
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect: {bound: urgent, evicted: llm-0, pending: llm-0}
