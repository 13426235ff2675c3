kind: Scenario
description: The leader picks a rack that has room for the workers, which follow its binding.
steps:
  - nodes:
      - {name: small-1..2, labels: {rack: small}}
      - {name: large-1..3, labels: {rack: large}}
  - slowToStart: llm-0
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 3
          workerTemplate:
            spec:
              schedulerName: muster
              containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: {llm-0: large-1..3}}
  - pods: {name: other-0..2, gpus: 8}
  - restart: scheduler
  - expect: {count: {other-*: {bound: 2, pending: 1}}}
  - ready: llm-0
  - expect: {bound: {llm-0 llm-0-1..2: large-1..3}, evicted: []}
