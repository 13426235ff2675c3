kind: Scenario
description: Pods whose GPUs are all idle are reported once, and evicted for work that waits if they are movable and their gang can spare them.
simulatorOnly: It takes an hour.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
anchors:
  - &movable {muster.dev/movable: "true"}
steps:
  - nodes: {name: n1, gpus: 6}
  - pods:
      - {name: notebook, gpus: 1, node: n1, annotations: *movable}
      - {name: fixed, gpus: 1, node: n1}
      - {name: half-busy, gpus: 2, node: n1, annotations: *movable}
      - {name: job-0..1, gpus: 1, gang: job, node: n1, annotations: *movable}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, users: [default/notebook], idleSince: now-5h}
          - {uuid: GPU-1, users: [default/fixed], idleSince: now+0s}
          - {uuid: GPU-2, users: [default/half-busy], idleSince: now+0s}
          - {uuid: GPU-3, users: [default/half-busy]}
          - {uuid: GPU-4, users: [default/job-0], idleSince: now+0s}
          - {uuid: GPU-5, users: [default/job-1]}
  - wait: 59m
  - expect: {evicted: [], events: {notebook: {reason: GpuIdle, count: 0}}}
  - wait: 10m
  - expect: {evicted: [], events: {notebook: {reason: GpuIdle, count: 1}}}
  - pods: {name: waits-0..1, gpus: 1}
  - wait: 10m
  - expect:
      evicted: notebook
      count: {waits-0..1: {bound: 1}}
      events: {fixed: {reason: GpuIdle, count: 1}, job-0: {reason: GpuIdle, count: 1}, half-busy: {reason: GpuIdle, count: 0}}
