kind: Scenario
description: A gang gets its places back although its operator restarts it only after the replacement was bound.
steps:
  - nodes: {name: n1..3, gpus: 1}
  - pods: {name: old-0..1, gpus: 1, gang: job, node: n1 n2, owned: true}
  - slowToStop: old-0
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/old-0]}]}
  - expect: {evicted: old-0}
  - pods: {name: other, gpus: 1}
  - stop: old-0
  - expect: {bound: {old-0: n3}, pending: other}
  - {delete: old-0..1, stop: old-0}
  - expect: {absent: old-0..1, pending: {other: held}}
  - pods: {name: new-0..1, gpus: 1, gang: job, owned: true}
  - expect: {bound: new-0..1, pending: other}
  # It is restarted once. After that its places are free for all.
  - delete: new-0..1
  - expect: {bound: other}
