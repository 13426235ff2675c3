kind: Scenario
description: Before a reservation starts, only work that will be gone in time may use its place.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec:
        owners: {matchLabels: {team: x}}
        shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}]
        start: now+20s
        ttl: 1h
  - expect: {status: {Reservation/r: {phase: Booked}}}
  - pods:
      - {name: undeclared, gpus: 4}
      - {name: short, gpus: 4, annotations: {muster.dev/max-runtime: 8s}}
  - expect: {bound: short, pending: undeclared}
  - {restart: scheduler, succeed: short, wait: 20s}
  - pods: {name: owner, gpus: 8, labels: {team: x}}
  - expect:
      bound: owner
      neverBound: undeclared
      status: {Reservation/r: {phase: Active, users: owner}}
