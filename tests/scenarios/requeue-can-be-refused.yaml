kind: Scenario
description: A Job that may not be suspended is evicted, and its event says how to survive that.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: old, labels: {muster.dev/gang: old}, annotations: {muster.dev/suspendable: "false"}}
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
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect:
      bound: urgent
      events: {old-0: {reason: Preempted, message: podFailurePolicy}}
