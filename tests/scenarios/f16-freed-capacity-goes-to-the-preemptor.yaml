kind: Scenario
description: Freed capacity goes to the preemptor, which evicts only once.
steps:
  - nodes: {name: n1..2}
  - pods:
      - {name: v1..2, gpus: 4, priority: 10, node: n1, owned: true}
      - {name: w, gpus: 8, priority: 50, node: n2}
  - {slowToStop: v1..2, wait: 1s}
  - pods: {name: p, gpus: 8, priority: 100}
  - expect:
      evicted: v1..2
      nominated: {p: n1}
      events: {v1..2: {message: default/p}}
  - stop: v1
  - wait: 50s
  - expect: {pending: p v1, nominated: {p: n1}}
  - stop: v2
  - expect: {bound: {p: n1, w: n2}, pending: v1..2, evicted: v1..2}
