kind: Scenario
description: An autoscaler is shown only as many pods as their queue could run, and none that waits for something else.
steps:
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 16}}}
  - pods:
      - {name: job-0..3, gpus: 8, queue: team}
      - {name: over, gpus: 24, queue: team}
      - {name: few, gpus: 1, gang: few, min: 2}
      - {name: lost, gpus: 1, queue: absent}
  - expect: {pending: job-0..3 over few lost, unschedulable: job-0..1}
  - restart: scheduler
  - nodes: {name: n1}
  - expect: {bound: job-0, unschedulable: job-1}
  - delete: job-1
  - expect: {unschedulable: job-2}
  - nodes: {name: n2}
  - expect: {bound: job-2, pending: {job-3: team}, unschedulable: []}
