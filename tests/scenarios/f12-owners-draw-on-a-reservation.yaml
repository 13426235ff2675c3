kind: Scenario
description: Owners draw on their reservation and are counted once.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec:
        owners: {matchLabels: {team: x}}
        shapes: [{count: 1, requests: {nvidia.com/gpu: 4}}]
        ttl: 24h
  - expect: {status: {Reservation/r: {phase: Active}}}
  - pods: {name: owner-0..2, gpus: 1, labels: {team: x}}
  - expect:
      bound: owner-0..2
      status: {Reservation/r: {used: {nvidia.com/gpu: 3}, left: {nvidia.com/gpu: 1}, users: owner-0..2}}
  - pods: {name: other-0..4, gpus: 1}
  - expect: {count: {other-*: {bound: 4, pending: 1}}}
  - pods: {name: owner-3, gpus: 1, labels: {team: x}}
  - expect: {bound: owner-3, count: {other-*: {bound: 4, pending: 1}}}
