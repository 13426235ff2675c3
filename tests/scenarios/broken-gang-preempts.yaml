kind: Scenario
description: A gang that has lost a node preempts for its new member, as a new gang would.
steps:
  - nodes: {name: n1..3}
  - pods: [{name: a-0..1, gpus: 8, gang: a, priority: 10, node: n1..2}, {name: low, gpus: 8, node: n3}]
  - {wait: 1s, cordon: n2, delete: a-1}
  - pods: {name: a-2, gpus: 8, gang: a, min: 2, priority: 10}
  - expect: {bound: {a-0: n1, a-2: n3}, evicted: low}
