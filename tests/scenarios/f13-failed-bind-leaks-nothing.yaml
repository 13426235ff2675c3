kind: Scenario
description: A failed bind leaks nothing from a reservation.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec:
        owners: {matchLabels: {team: x}}
        shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}]
        ttl: 24h
  - wait: 1s
  - pods: {name: s, gpus: 8}
  - binds: {p1: refuse}
  - pods: {name: p1, gpus: 8, labels: {team: x}}
  - wait: 1m
  - expect: {pending: {p1: forbidden}}
  - delete: p1
  - pods: {name: p2, gpus: 8, labels: {team: x}}
  - expect:
      bound: p2
      neverBound: s p1
      status: {Reservation/r: {used: {nvidia.com/gpu: 8}, left: {nvidia.com/gpu: 0}, users: p2}}
