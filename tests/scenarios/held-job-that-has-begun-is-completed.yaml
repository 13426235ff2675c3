kind: Scenario
description: A hold on a running gang does not leave it broken when a member has to be replaced.
simulatorOnly: The simulator is enough.
steps:
  - nodes: {name: n1}
  - pods: {name: g-0..1, gpus: 4, gang: g, node: n1, annotations: {muster.dev/hold: user}}
  - wait: 2s
  - delete: g-1
  - pods: {name: g-2, gpus: 4, gang: g, min: 2, annotations: {muster.dev/hold: user}}
  - expect: {bound: g-0 g-2, evicted: []}
