kind: Scenario
description: A gang of unequal pods fits although the smallest come first. A test tries all 24 orders.
steps:
  - nodes: {name: n1..2}
  - pods:
      - {name: g-0, gpus: 2, gang: g, min: 4}
      - {name: g-1, gpus: 3, gang: g, min: 4}
      - {name: g-2, gpus: 5, gang: g, min: 4}
      - {name: g-3, gpus: 6, gang: g, min: 4}
  - expect: {sameNode: [g-0 g-3, g-1 g-2]}
