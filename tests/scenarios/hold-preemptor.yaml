kind: Scenario
description: A preemptor's hold survives a restart, and keeps out an older pod of lower priority.
steps:
  - nodes: {name: n1}
  - pods: {name: v1..2, gpus: 4, priority: 10, node: n1}
  - pods: {name: waiting, gpus: 4, priority: 10}
  - {slowToStop: v1..2, wait: 1s}
  - pods: {name: p-0..1, gpus: 4, priority: 100, gang: p}
  - expect: {evicted: v1..2, nominated: {p-0..1: n1}}
  - {stop: v1, restart: scheduler}
  - expect: {pending: p-0..1 waiting, nominated: {p-0..1: n1}}
  - stop: v2
  - expect: {bound: p-0..1, neverBound: waiting, evicted: v1..2}
