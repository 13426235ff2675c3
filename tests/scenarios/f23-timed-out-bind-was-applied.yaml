kind: Scenario
description: A bind that timed out was applied, and the watch says so late.
steps:
  - nodes: {name: n1}
  - binds: {p: loseReply}
  - pods: {name: p q, gpus: 8}
  - {watches: break, wait: 90s}
  - watches: relist
  - expect: {bound: p, pending: q, neverBound: q}
  - quiet: 10m
