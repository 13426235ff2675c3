kind: Scenario
description: Workers that do not exist yet have GPUs of their class held for them.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: Tesla K80, memory: 12Gi, health: Healthy}
          - {uuid: GPU-1, model: Tesla K80, memory: 12Gi, health: Healthy}
  - apply:
      apiVersion: muster.dev/v1
      kind: ResourceClass
      metadata: {name: k80}
      spec: {resourceName: example.com/k80, route: direct, selector: {models: [K80]}}
  - slowToStart: llm-0
  - apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: llm}
      spec:
        startupPolicy: LeaderReady
        leaderWorkerTemplate:
          size: 2
          workerTemplate:
            spec: &ask
              schedulerName: muster
              containers: [{name: main, image: none, resources: {limits: {example.com/k80: 1}}}]
  - expect: {bound: llm-0, absent: llm-0-1}
  - pods: {name: other, spec: *ask}
  - expect: {pending: {other: held}}
  - ready: llm-0
  - expect: {gpus: {llm-0-1: GPU-1}, neverBound: other}
