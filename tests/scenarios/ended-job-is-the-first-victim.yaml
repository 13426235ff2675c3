kind: Scenario
description: The pods that an ended job has left behind go before running work of a lower priority.
simulatorOnly: The API server does not let a Job end while it has pods.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: done, labels: {muster.dev/gang: done}}
      spec:
        parallelism: 1
        completions: 1
        backoffLimit: 0
        template:
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - pods: {name: low, gpus: 8, priority: -5}
  - expect: {bound: done-0 low}
  - patch: {Job/done: {status: {conditions: [{type: Failed, status: "True"}]}}}
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect: {evicted: done-0, bound: urgent low}
