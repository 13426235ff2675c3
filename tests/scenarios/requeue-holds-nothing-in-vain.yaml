kind: Scenario
description: A requeued Job that no longer fits keeps nothing from other work.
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
  - pods: {name: young, gpus: 8}
  - slowToStop: old-0..1
  - pods: {name: urgent, gpus: 8, priority: 100, spec: {nodeSelector: {kubernetes.io/hostname: n1}}}
  - expect: {nominated: {urgent: n1}}
  - stop: old-0..1
  - expect: {bound: urgent young, pending: old-0..1}
