kind: Scenario
description: >-
  One member of a gang is evicted from a bad GPU, and its operator restarts the rest. The whole gang gets its places
  back, although a pod that would fit in any of them has waited longer than the new members.
steps:
  - nodes: {name: n1..3, gpus: 1}
  - pods: {name: old-0..1, gpus: 1, gang: job, node: n1 n2, owned: true}
  - slowToStop: old-0
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/old-0]}]}
  - expect: {evicted: old-0, bound: old-1}
  - pods: {name: other, gpus: 1}
  - {delete: old-0..1, stop: old-0}
  - expect: {absent: old-0..1, pending: {other: held}}
  - pods: {name: new-0..1, gpus: 1, gang: job, owned: true}
  - expect: {bound: {new-0..1: n2 n3}, pending: other}
