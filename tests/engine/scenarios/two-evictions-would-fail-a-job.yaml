kind: Scenario
description: A Job that can bear one failure is suspended when a second pod must go before its status has counted the first.
steps:
  - nodes: {name: n1..3}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: sweep}
      spec:
        parallelism: 3
        completions: 3
        completionMode: Indexed
        backoffLimit: 1
        template:
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {count: {sweep-*: {bound: 3}}}
  - pods: {name: urgent-0..1, gpus: 8, priority: 10}
  - expect: {bound: urgent-0..1, count: {sweep-*: {evicted: 3}}}
