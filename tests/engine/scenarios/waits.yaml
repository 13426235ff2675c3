kind: Scenario
description: What was learnt of run times outlasts a restart and lets a job backfill, and a wrong guess evicts nothing.
settings: {holds: {starvationDelay: 1m}}
steps:
  - nodes: {name: n1}
  - pods: {name: sweep-1..3, gpus: 2}
  - {wait: 10m, succeed: sweep-1..3}
  - {wait: 2m, restart: scheduler}
  - pods: {name: long, gpus: 4, annotations: {muster.dev/max-runtime: 2h}}
  - expect: {bound: long}
  - pods: {name: large, gpus: 8}
  - wait: 2m
  - pods: {name: sweep-4, gpus: 2}
  - expect: {bound: sweep-4}
  - {wait: 1h, succeed: long}
  - wait: 1h
  - expect: {evicted: [], pending: large}
  - succeed: sweep-4
  - expect: {bound: large}
---
kind: Scenario
description: Under throughput a short job passes a long one, until the long one has waited long enough.
settings: {order: throughput, holds: {starvationDelay: never}}
steps:
  - nodes: {name: n1}
  - pods: {name: running, gpus: 8, node: n1}
  - pods: {name: long, gpus: 8, annotations: {muster.dev/max-runtime: 10h}}
  - wait: 1m
  - pods: {name: short-1, gpus: 8, annotations: &brief {muster.dev/max-runtime: 10m}}
  - {wait: 1m, succeed: running}
  - expect: {bound: short-1, pending: long}
  - wait: 6h
  - pods: {name: short-2, gpus: 8, annotations: *brief}
  - {wait: 1m, succeed: short-1}
  - expect: {bound: long, pending: short-2}
---
kind: Scenario
description: A hold for an older small job does not keep a gang of several nodes from having one.
steps:
  - nodes: {name: n1..3}
  - pods: {name: busy-1..3, gpus: 6, node: n1..3}
  - pods: {name: small, gpus: 4}
  - wait: 3h
  - pods: {name: wide-0..1, gpus: 8, gang: wide}
  - wait: 31m
  - expect: {events: {small: {reason: CapacityHeld}, wide-0: {reason: CapacityHeld}}}
