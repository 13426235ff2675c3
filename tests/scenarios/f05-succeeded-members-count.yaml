kind: Scenario
description: Members that succeeded count towards the minimum.
steps:
  - nodes: {name: n1}
  - pods: {name: g-0..3, gpus: 1, gang: g}
  - expect: {bound: g-0..3}
  - {succeed: g-0 g-1, wait: 11m}
  - fail: g-2
  - pods: {name: g-4, gpus: 1, gang: g, min: 4}
  - expect: {bound: g-3 g-4}
  - wait: 1h
  - expect: {bound: g-3 g-4, evicted: []}
