kind: Scenario
description: The oldest quarantine keeps its place in the cap across a restart, and gives it up when it is cordoned.
steps:
  - nodes: {name: n1..2, gpus: 1}
  - pods: {name: a, gpus: 1, node: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n2}
      status: {gpus: [{uuid: GPU-2, health: Quarantined, since: now-1m}]}
  - wait: 1s
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-1, health: Quarantined, since: now+0s, users: [default/a]}]}
  - restart: scheduler
  - wait: 1s
  - expect: {evicted: []}
  - patch: {GpuNode/n2: {spec: {cordoned: [GPU-2]}}}
  - expect: {evicted: a}
