kind: Scenario
description: Take one whole gang rather than a piece of each.
steps:
  - nodes: {name: n1..4}
  - pods:
      - {name: a-0..3, gang: a, gpus: 2, priority: 10, node: n1..4}
      - {name: b-0..3, gang: b, gpus: 2, priority: 10, node: n1..4}
      - {name: c-0..3, gang: c, gpus: 2, priority: 10, node: n1..4}
      - {name: d-0..3, gang: d, gpus: 2, priority: 10, node: n1..4}
  - wait: 1s
  - pods: {name: g-0..3, gang: g, gpus: 2, priority: 100}
  - expect:
      differentNodes: g-0..3
      evictedOneOf: [a-0..3, b-0..3, c-0..3, d-0..3]
