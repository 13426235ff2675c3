kind: Scenario
description: A starving gang gets a hold when the reservation that was in its way is deleted.
settings: {holds: {starvationDelay: 5m}}
steps:
  - nodes: {name: n0..1}
  - pods: {name: a, gpus: 8, node: n0}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r}, spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 30h}}
  - wait: 5s
  - pods: {name: g-0..1, gpus: 8, gang: g}
  - wait: 20m
  - delete: Reservation/r
  - wait: 10m
  - pods: {name: late, gpus: 1}
  - expect: {pending: late, events: {g-0: {reason: CapacityHeld}}}
