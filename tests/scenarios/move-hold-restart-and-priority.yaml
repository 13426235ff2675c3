kind: Scenario
description: A new leader holds places again for pods that are leaving bad GPUs. Higher priority takes one, and no more.
steps:
  - nodes: {name: n1..2, gpus: 2}
  - pods: [{name: a, gpus: 1, node: n1, owned: true}, {name: b, gpus: 1, node: n1, owned: true}]
  - slowToStop: a b
  - wait: 2s
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, health: Quarantined, since: now+0s, users: [default/a]}
          - {uuid: GPU-1, health: Quarantined, since: now+0s, users: [default/b]}
  - expect: {evicted: a b}
  - pods: {name: other, gpus: 1}
  - restart: scheduler
  - wait: 1s
  - expect: {pending: {other: held}}
  - pods: {name: urgent, gpus: 1, priority: 100}
  - expect: {bound: urgent, pending: {other: held}, events: {b: {reason: HoldDisplaced}}}
  - stop: a
  - expect: {bound: {a: n2}, pending: other}
