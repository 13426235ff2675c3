kind: Scenario
description: Two jobs whose pods arrive in turn do not deadlock with half of the GPUs each.
steps:
  - nodes: {name: n1..3}
  - {pods: {name: a-0, gpus: 8, gang: a, min: 3}, wait: 1s}
  - {pods: {name: b-0, gpus: 8, gang: b, min: 3}, wait: 1s}
  - {pods: {name: a-1, gpus: 8, gang: a, min: 3}, wait: 1s}
  - {pods: {name: b-1, gpus: 8, gang: b, min: 3}, wait: 1s}
  - {pods: {name: a-2, gpus: 8, gang: a, min: 3}, wait: 1s}
  - {pods: {name: b-2, gpus: 8, gang: b, min: 3}, wait: 1s}
  - expect:
      differentNodes: a-0..2
      pending: {b-0..2: "needs 3 x 8 nvidia.com/gpu"}
      neverBound: b-0..2
  - succeed: a-0..2
  - expect: {differentNodes: b-0..2}
