kind: Scenario
description: What an owner evicted for is not drawn by another owner of lower priority while the victims drain.
steps:
  - nodes: {name: n1}
  - pods: {name: victim, gpus: 4, node: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 1h}
  - slowToStop: victim
  - pods: {name: urgent, gpus: 8, priority: 10, labels: {team: x}}
  - expect: {evicted: victim}
  - pods: {name: small, gpus: 2, labels: {team: x}}
  - wait: 5s
  - stop: victim
  - expect: {bound: urgent, neverBound: small}
