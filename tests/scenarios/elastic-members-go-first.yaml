kind: Scenario
description: Members above the minimum are evicted before any whole gang, and get room after other minimums.
steps:
  - nodes: {name: n1}
  - pods:
      - {name: elastic-0..2, gpus: 2, gang: elastic, min: 2, priority: 10, node: n1, owned: true}
      - {name: lone, gpus: 2, priority: 10, node: n1}
  - wait: 1s
  - pods: {name: p, gpus: 2, priority: 100}
  - expect: {bound: p lone, count: {elastic-*: {evicted: 1, bound: 2, pending: 1}}}
  - pods: {name: later, gpus: 2, priority: 10}
  - {wait: 1s, succeed: p}
  - expect: {bound: later, count: {elastic-*: {evicted: 1, bound: 2, pending: 1}}}
