kind: Scenario
description: A Job is still suspended, and not failed, when one of its pods succeeds while it has notice.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: sweep}
      spec:
        parallelism: 2
        completions: 2
        completionMode: Indexed
        backoffLimit: 0
        template:
          metadata: {annotations: {muster.dev/notice: 10s}}
          spec:
            schedulerName: muster
            restartPolicy: Never
            containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 4}}}]
  - expect: {bound: sweep-0..1}
  - pods: {name: urgent, gpus: 8, priority: 10}
  - expect: {events: {sweep-0..1: {reason: StopAnnounced}}}
  - succeed: sweep-0
  - wait: 15s
  - expect: {bound: urgent, evicted: sweep-1, events: {sweep-1: {message: Eviction fails, count: 0}}}
