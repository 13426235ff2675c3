kind: Scenario
description: The workers' place is held although the operator's PodGroup has a minimum of 1.
steps:
  - nodes: {name: n1..3}
  - slowToStart: llm-0
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: llm-0-abc}
      spec: {minMember: 1, minResources: {nvidia.com/gpu: 24}}
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 3
          workerTemplate:
            metadata: {annotations: {scheduling.k8s.io/group-name: llm-0-abc}}
            spec:
              schedulerName: muster
              containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: llm-0, absent: llm-0-1..2}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other}
  - restart: scheduler
  - expect: {pending: other}
  - ready: llm-0
  - expect: {differentNodes: llm-0 llm-0-1..2, neverBound: other, evicted: []}
