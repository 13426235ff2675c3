kind: Scenario
description: >-
  A new leader does not evict a replacement that has only its name in common with the listed pod, until the agent has
  had time to correct the list.
simulatorOnly: It takes minutes.
steps:
  - nodes: {name: n1, gpus: 2}
  - pods: {name: a, gpus: 1, node: n1, owned: true}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, since: now+0s, users: [default/a]}, {uuid: GPU-1}]}
  - patch: {Node/n1: {status: {allocatable: {nvidia.com/gpu: "1"}}}}
  - expect: {bound: a, count: {a: {evicted: 1}}}
  - restart: scheduler
  - wait: 5m
  - expect: {bound: a, count: {a: {evicted: 1}}}
  - patch: {Node/n1: {status: {conditions: [{type: GpuQuarantined, status: "True", lastHeartbeatTime: now+0s}]}}}
  - expect: {bound: a, count: {a: {evicted: 2}}}
