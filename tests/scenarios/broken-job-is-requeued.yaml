kind: Scenario
description: By default a broken training job is requeued after 30 minutes, and only if it is in the way.
simulatorOnly: It takes an hour.
steps:
  - nodes: {name: n1..2}
  - &submit
    apply:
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
  - expect: {bound: {a-0: n1, a-1: n2}}
  - {cordon: n2, delete: a-1, wait: 10s}
  - *submit
  - wait: 1h
  - expect: {bound: a-0, pending: a-1}
  - pods: {name: other, gpus: 8}
  - wait: 10s
  - expect: {bound: other, pending: a-0..1, events: {a-0: {reason: BrokenGang}}}
