kind: Scenario
description: Backfill that overruns its declared time is evicted for the starving gang, also after a restart.
settings: {holds: {starvationDelay: 0s}}
steps:
  - nodes: {name: n1}
  - pods: {name: old, gpus: 4, node: n1, annotations: {muster.dev/max-runtime: 1h}}
  - pods: {name: g-0..1, gpus: 4, gang: g}
  - expect: {pending: g-0..1}
  - pods:
      - {name: undeclared, gpus: 1}
      - {name: short, gpus: 1, spec: {activeDeadlineSeconds: 15}}
  - expect: {bound: short, pending: undeclared}
  - {restart: scheduler, succeed: old, wait: 15s}
  - expect: {bound: g-0..1, evicted: short, neverBound: undeclared}
