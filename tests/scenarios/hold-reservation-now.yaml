kind: Scenario
description: A reservation keeps out even higher priority, across a restart, until it expires.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec:
        owners: {matchLabels: {team: x}}
        shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}]
        ttl: 20s
  - expect: {status: {Reservation/r: {phase: Active, nodes: n1, left: {nvidia.com/gpu: 8}}}}
  - pods: {name: urgent, gpus: 8, priority: 1000}
  - restart: scheduler
  - expect: {pending: urgent}
  - wait: 20s
  - expect: {bound: urgent, status: {Reservation/r: {phase: Expired}}}
