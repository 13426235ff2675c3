kind: Scenario
description: Defragmentation leaves the occupant of a bad GPU, without which its node would take no GPU work.
settings: {gpuHealth: {evict: false}, rescheduling: {interval: 1s, coolDown: 0s, defragment: {after: 0s}}}
steps:
  - nodes: [{name: n1, gpus: 2}, {name: n2, gpus: 1}]
  - pods: {name: a, gpus: 1, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/a]}, {uuid: GPU-1}]}
  - wait: 1s
  - pods: {name: big, gpus: 2}
  - wait: 2s
  - expect: {evicted: [], pending: big}
