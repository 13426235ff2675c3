kind: Scenario
description: A gang that was never whole gives up its nodes after the timeout.
settings: {gangTimeout: 15s}
steps:
  - nodes: {name: n1..2}
  - pods: {name: foreign, gpus: 8, node: n2, spec: {schedulerName: default-scheduler}}
  # As after a crash between two binds: g-1 already exists when g-0 gets its node.
  - {pods: {name: g-1, gpus: 8, gang: g, min: 2}, wait: 1s}
  - pods: {name: g-0, gpus: 8, gang: g, min: 2, node: n1}
  - expect: {bound: g-0, pending: g-1}
  - wait: 15s
  - expect: {evicted: g-0, bound: foreign}
