kind: Scenario
description: A job is warned, stopped at its queue's maxRuntime, and not started again, also after a restart.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: default}, spec: {maxRuntime: 6s}}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: long, labels: {muster.dev/gang: long}}
      spec:
        parallelism: 2
        completions: 2
        backoffLimit: 0
        template:
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {bound: long-0..1}
  - wait: 6s
  - expect: {absent: long-0..1, events: {long-1: {reason: TimeLimitExceeded}, long-0: {reason: TimeLimitNear}}}
  - {restart: scheduler, wait: 2s}
  - expect: {absent: long-0..1}
