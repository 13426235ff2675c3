kind: Scenario
description: A pod that is larger than each member of a gang, and smaller than the gang, moves for it.
settings: {rescheduling: {interval: 1s, coolDown: 0s, defragment: {after: 0s}}}
steps:
  - nodes: [{name: n1, labels: {rack: a}}, {name: n2, labels: {rack: b}}]
  - pods:
      - {name: pair, gpus: 2, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
      - {name: fixed, gpus: 4, node: n2}
  - pods: {name: g-0..7, gpus: 1, gang: g, annotations: {muster.dev/topology-required: rack}}
  - wait: 2s
  - expect: {bound: {g-0..7: n1, pair: n2}}
