kind: Scenario
description: Where the work lost is equal, the fewest pods are evicted.
steps:
  - nodes: {name: n0}
  - pods: [{name: big, gpus: 4}, {name: s0..3, gpus: 1}]
  - wait: 1h
  - pods: {name: p, gpus: 4, priority: 10}
  - expect: {bound: p, evicted: big}
