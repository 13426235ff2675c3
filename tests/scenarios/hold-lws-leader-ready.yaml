kind: Scenario
description: A leader starts only when its whole group has a place, which is then held for the workers.
steps:
  - nodes: {name: n1..3}
  - pods: {name: blocker, gpus: 1, node: n3}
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
  - expect: {pending: llm-0}
  - delete: blocker
  - expect: {bound: llm-0, absent: llm-0-1..2}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other}
  - restart: scheduler
  - expect: {pending: other}
  - ready: llm-0
  - expect: {differentNodes: llm-0 llm-0-1..2, neverBound: other, evicted: []}
