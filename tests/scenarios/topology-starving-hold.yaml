kind: Scenario
description: Capacity for a starving gang is held within one rack, and the other rack stays in use.
simulatorOnly: It waits for minutes.
settings: {holds: {starvationDelay: 1m}}
steps:
  - nodes: {name: a1..2, labels: {rack: a}}
  - nodes: {name: b1..2, labels: {rack: b}}
  - pods: {name: long, gpus: 8, node: a1, annotations: {muster.dev/max-runtime: 9h}}
  - pods: {name: short, gpus: 8, node: b1, annotations: {muster.dev/max-runtime: 1h}}
  - pods: {name: g-0..1, gpus: 8, gang: g, annotations: {muster.dev/topology-required: rack}}
  - wait: 2m
  - pods: {name: small-0..1, gpus: 8}
  - expect: {bound: {small-0: a2}, pending: g-0..1 small-1}
  - succeed: short
  - expect: {bound: {g-0..1: b1..2}}
