kind: Scenario
description: A gang that lost a member gets the returning capacity first.
steps:
  - nodes: {name: n1..2, gpus: 1}
  - pods: {name: g-0..1, gpus: 1, gang: g, node: n1..2}
  - {wait: 1s, cordon: n2, delete: g-1}
  - expect: {absent: g-1}
  - {pods: {name: s, gpus: 1}, wait: 1s}
  - pods: {name: g-2, gpus: 1, gang: g, min: 2}
  - wait: 1m
  - expect: {pending: s g-2}
  - uncordon: n2
  - expect: {bound: {g-0: n1, g-2: n2}, pending: s, neverBound: s, evicted: []}
