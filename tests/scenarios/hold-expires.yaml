kind: Scenario
description: A hold whose pods never come expires, with an event, and a restart does not renew it.
settings: {holds: {lateMembersTimeout: 20s}}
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
  - pods: {name: other, gpus: 8}
  - expect: {pending: other}
  - {wait: 5s, restart: scheduler}
  - wait: 10s
  - expect:
      bound: other
      events: {llm-0: {reason: HoldExpired}}
