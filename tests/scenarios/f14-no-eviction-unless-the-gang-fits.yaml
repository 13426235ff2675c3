kind: Scenario
description: Nothing is evicted unless the whole gang then fits.
steps:
  - nodes: {name: n1..3}
  - pods:
      - {name: low-1..2, gpus: 8, priority: 10, node: n1..2}
      - {name: high, gpus: 8, priority: 1000, node: n3}
      - {name: g-0..2, gpus: 8, priority: 100, gang: g}
  - wait: 10m
  - expect: {evicted: [], pending: g-0..2, neverBound: g-0..2, nominated: {g-0..2: []}}
