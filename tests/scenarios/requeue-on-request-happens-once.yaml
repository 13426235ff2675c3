kind: Scenario
description: A requested requeue suspends the whole Job once, also across restarts, and never takes a bare pod.
simulatorOnly: It needs the Job's controller to follow a suspension.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train}
      spec:
        parallelism: 2
        backoffLimit: 0
        template: {spec: {schedulerName: muster, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 4}}}]}}
  - pods: {name: bare, gpus: 1}
  - expect: {bound: train-0..1 bare}
  - patch: {Job/train bare: {metadata: {annotations: {muster.dev/requeue: now+1s}}}}
  - restart: scheduler
  - wait: 10s
  - expect: {bound: train-0..1 bare, evicted: train-0..1}
  - restart: scheduler
  - wait: 1m
  - expect: {bound: train-0..1 bare, events: {train-0: {reason: RequeueRequested, count: 1}}}
