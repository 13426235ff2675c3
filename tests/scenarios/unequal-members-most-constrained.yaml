kind: Scenario
description: The largest members must not take the nodes that smaller, choosier ones need.
steps:
  - nodes: [{name: a1..8, labels: {pool: a}}, {name: b1..8}]
  - pods:
      - {name: any-0..7, gpus: 8, gang: g, min: 24}
      - {name: choosy-0..15, gpus: 4, gang: g, min: 24, spec: {nodeSelector: {pool: a}}}
  - expect: {bound: {any-0..7: b1..8, choosy-0..15: a1..8}}
  - {delete: any-0..7 choosy-0..15 Node/a7 Node/a8 Node/b1 Node/b2 Node/b3 Node/b4 Node/b5 Node/b6 Node/b7 Node/b8}
  - expect: {absent: any-0..7 choosy-0..15}
  - pods:
      - {name: worker-0..17, gpus: 1, cpu: 16, gang: h, min: 24}
      - {name: server-0..5, cpu: 80, gang: h, min: 24}
  - expect: {bound: worker-0..17 server-0..5}
