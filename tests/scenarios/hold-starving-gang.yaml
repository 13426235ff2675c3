kind: Scenario
description: Only work that ends in time backfills the hold of a starving gang, and it is evicted if it overruns.
simulatorOnly: it takes an hour
settings: {holds: {starvationDelay: 5m}}
steps:
  - nodes: {name: n1}
  - pods: {name: old, gpus: 4, node: n1, annotations: {muster.dev/max-runtime: 1h}}
  - pods: {name: g-0..1, gpus: 4, gang: g}
  - wait: 6m
  - pods:
      - {name: undeclared, gpus: 1}
      - {name: long, gpus: 1, annotations: {muster.dev/max-runtime: 2h}}
      - {name: short, gpus: 1, annotations: {muster.dev/max-runtime: 10m}}
  - expect: {bound: short, pending: undeclared long g-0..1}
  - {restart: scheduler, wait: 5m}
  - expect: {bound: short, pending: undeclared long g-0..1}
  - {wait: 45m, succeed: old}
  - wait: 10m
  - expect: {bound: g-0..1, evicted: short, neverBound: undeclared long}
