kind: Scenario
description: Preemption passes over the occupant of a bad GPU, without which its node would take no GPU work.
settings: {gpuHealth: {evict: false}}
steps:
  - nodes: {name: n1, gpus: 2}
  - pods: [{name: a, gpus: 1, node: n1}, {name: b, gpus: 1, node: n1, priority: 5}]
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/a]}, {uuid: GPU-1, users: [default/b]}]}
  - wait: 2s
  - pods: {name: urgent, gpus: 1, priority: 100}
  - expect: {evicted: b, bound: urgent}
