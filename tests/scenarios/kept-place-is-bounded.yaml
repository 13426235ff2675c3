kind: Scenario
description: A place is kept across a restart and for a bounded time.
simulatorOnly: It takes minutes.
settings: {holds: {replacementTimeout: 5m}}
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: a, labels: {muster.dev/gang: a}}
      spec:
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: a-0..1}
  - pods: {name: rival, gpus: 8}
  - {delete: a-1, wait: 1m}
  - {restart: scheduler, wait: 3m}
  - expect: {neverBound: rival}
  - wait: 3m
  - expect: {bound: rival}
