kind: Scenario
description: A terminating pod still holds its GPUs; a finished one does not.
steps:
  - nodes: {name: n1}
  - pods: {name: a b, gpus: 4, node: n1}
  - {slowToStop: a, delete: a, succeed: b, wait: 1s}
  - pods: {name: c, gpus: 4}
  - expect: {bound: c}
  - pods: {name: d, gpus: 4}
  - wait: 60s
  - expect: {pending: d}
  - stop: a
  - expect: {bound: b c d, absent: a, evicted: []}
