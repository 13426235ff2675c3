kind: Scenario
description: A gang that needs one rack takes victims in one rack only, and its hold stays there.
steps:
  - nodes: {name: a1..2, labels: {rack: a}}
  - nodes: {name: b1..2, labels: {rack: b}}
  - pods: {name: keeper, gpus: 8, priority: 100, node: a1}
  - pods: {name: lowest, gpus: 8, priority: 1, node: a2}
  - pods: {name: low-1..2, gpus: 8, priority: 10, node: b1..2}
  - slowToStop: low-2
  - pods: {name: p-0..1, gpus: 8, priority: 100, gang: p, annotations: {muster.dev/topology-required: rack}}
  - expect: {evicted: low-1..2, nominated: {p-0..1: b1..2}}
  - succeed: lowest
  - expect: {pending: p-0..1}
  - stop: low-2
  - expect: {bound: {p-0..1: b1..2}, evicted: low-1..2}
