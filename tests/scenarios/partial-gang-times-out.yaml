kind: Scenario
description: A gang that was never whole gives up its nodes after the timeout.
settings: {gangTimeout: 15s}
steps:
  - nodes: {name: n1..2}
  - pods: {name: foreign, gpus: 8, node: n2, spec: {schedulerName: default-scheduler}}
  - pods: [{name: g-0, gpus: 8, gang: g, min: 2, node: n1}, {name: g-1, gpus: 8, gang: g, min: 2}]
  - expect: {bound: g-0, pending: g-1}
  - wait: 15s
  - expect: {evicted: g-0, bound: foreign}
