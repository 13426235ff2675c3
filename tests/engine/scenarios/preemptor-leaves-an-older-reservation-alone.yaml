kind: Scenario
description: While its victim drains, a preemptor does not start on what was reserved on the same node before it came.
steps:
  - nodes: {name: n1}
  - pods: {name: victim, gpus: 4, node: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 4}}], ttl: 1h}
  - wait: 2s
  - slowToStop: victim
  - pods: {name: urgent, gpus: 4, priority: 10}
  - expect: {evicted: victim}
  - wait: 5s
  - pods: {name: owner, gpus: 4, labels: {team: x}}
  - expect: {bound: owner, pending: urgent}
  - stop: victim
  - expect: {bound: urgent}
