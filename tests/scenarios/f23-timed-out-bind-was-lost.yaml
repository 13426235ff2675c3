kind: Scenario
description: A bind that timed out was never applied, and is tried again.
steps:
  - nodes: {name: n1}
  - binds: {p: loseRequest}
  - pods: {name: p q, gpus: 8}
  - wait: 1m
  - expect: {bound: p, pending: q, neverBound: q}
