kind: Scenario
description: The place held for a replacement follows a cordon to another node, and ends if no replacement comes.
simulatorOnly: It takes minutes.
steps:
  - nodes: {name: n1..3, gpus: 1}
  - pods: {name: a, gpus: 1, node: n1, owned: true}
  - slowToStop: a
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/a]}]}
  - expect: {events: {a: {reason: GpuQuarantined, message: A place on n2}}}
  - cordon: n2
  - wait: 1s
  - pods: {name: other, gpus: 1}
  - wait: 9m
  - expect: {pending: {other: held}}
  - wait: 1m
  - expect: {bound: {other: n3}, events: {a: {reason: HoldExpired}}}
