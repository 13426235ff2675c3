kind: Scenario
description: A preempted Job is suspended and resumed, across a restart, and goes before a younger gang.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: old, labels: {muster.dev/gang: old}}
      spec:
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: old-0..1}
  - wait: 1s
  - pods: {name: a-young-0..1, gpus: 8, gang: a-young}
  - slowToStop: old-0..1
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect: {events: {old-0: {reason: Preempted}}}
  - {restart: scheduler, stop: old-0..1}
  - expect: {bound: urgent, pending: old-0..1}
  - succeed: urgent
  - expect: {bound: old-0..1, neverBound: a-young-0..1}
