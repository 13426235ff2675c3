kind: Scenario
description: A job that is deleted frees its kept place at once.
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
  - pods: {name: rival-0..1, gpus: 8}
  - delete: a-1
  - expect: {absent: a-1, pending: {rival-0: held}}
  - delete: Job/a
  - expect: {bound: rival-0..1}
