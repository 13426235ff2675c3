kind: Scenario
description: A starving gang for which there was no place gets a hold when a node comes.
settings: {holds: {starvationDelay: 5m}}
steps:
  - nodes: {name: n0..1}
  - pods: {name: a, gpus: 8, node: n0}
  - delete: Node/n1
  - wait: 5s
  - pods: {name: g-0..1, gpus: 8, gang: g}
  - wait: 20m
  - nodes: {name: n2}
  - wait: 10m
  - pods: {name: late, gpus: 1}
  - expect: {pending: late, events: {g-0: {reason: CapacityHeld}}}
