kind: Scenario
description: A Job's own labels make it a gang of its size, in its queue.
steps:
  - nodes: {name: n1..3}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 16}}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: job, labels: {muster.dev/gang: job, muster.dev/queue: q}}
        spec: {parallelism: 3, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
  - expect: {pending: {job-0..2: [queue q]}}
  - patch: {Queue/q: {spec: {limit: {nvidia.com/gpu: 24}}}}
  - expect: {bound: job-0..2}
