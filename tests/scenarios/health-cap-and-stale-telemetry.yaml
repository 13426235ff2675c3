kind: Scenario
description: >-
  An agent that has fallen silent evicts nothing. Quarantines beyond the cap evict nothing either, and their nodes are
  only chosen last.
steps:
  - nodes: {name: n1..3, gpus: 1}
  - pods: [{name: a, gpus: 1, node: n1}, {name: b, gpus: 1, node: n2}]
  - patch: {Node/n1: {status: {conditions: [{type: GpuQuarantined, status: "True", lastHeartbeatTime: now-20m}]}}}
  - wait: 1s
  - apply:
      - apiVersion: muster.dev/v1
        kind: GpuNode
        metadata: {name: n1}
        status: {gpus: [{uuid: GPU-1, health: Quarantined, users: [default/a]}]}
      - apiVersion: muster.dev/v1
        kind: GpuNode
        metadata: {name: n2}
        status: {gpus: [{uuid: GPU-2, health: Quarantined, users: [default/b]}]}
  - expect: {evicted: [], events: {GpuNode/n2: {reason: QuarantineCapReached, message: the cap is 1, count: 1}}}
  - patch: {Node/n1: {status: {conditions: [{type: GpuQuarantined, status: "True", lastHeartbeatTime: now+0s}]}}}
  - expect: {evicted: a}
  - succeed: b
  - pods: {name: c, gpus: 1}
  - expect: {bound: {c: n3}}
  - pods: {name: d, gpus: 1}
  - expect: {bound: {d: n2}}
  - patch:
      GpuNode/n2: {status: {gpus: [{uuid: GPU-2, health: Quarantined, users: [default/d]}]}}
      GpuNode/n1: {status: {gpus: [{uuid: GPU-1}]}}
  - expect: {evicted: a d}
