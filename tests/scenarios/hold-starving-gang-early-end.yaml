kind: Scenario
description: When the work that a hold waits for ends early, overdue backfill goes then, not at the declared end.
simulatorOnly: it depends on when the hold was last planned
settings: {holds: {starvationDelay: 0s}}
steps:
  - nodes: {name: n1}
  - pods: {name: old, gpus: 4, node: n1, annotations: {muster.dev/max-runtime: 1h}}
  - pods: {name: g-0..1, gpus: 4, gang: g}
  - expect: {pending: g-0..1}
  - pods: {name: short, gpus: 1, annotations: {muster.dev/max-runtime: 15s}}
  - expect: {bound: short}
  - {succeed: old, wait: 1m}
  - expect: {bound: g-0..1, evicted: short}
