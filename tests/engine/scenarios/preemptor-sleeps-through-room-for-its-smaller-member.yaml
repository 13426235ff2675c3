kind: Scenario
description: A gang wakes to preempt for its large member when room for its small one comes free.
steps:
  - nodes: [{name: n1}, {name: n2, gpus: 4}]
  - pods: [{name: victim, gpus: 4, node: n1}, {name: other, gpus: 4, priority: 20, node: n2}]
  - pods: [{name: g-0, gpus: 8, gang: g, min: 2, priority: 10}, {name: g-1, gpus: 2, gang: g, min: 2, priority: 10}]
  - expect: {pending: g-0..1}
  - delete: other
  - wait: 1m
  - expect: {bound: g-0..1, evicted: victim}
