kind: Scenario
description: A reservation that books behind running work does not take the room that a preemptor evicted for.
steps:
  - nodes: {name: n1}
  - pods: [{name: stays, gpus: 4, priority: 20, node: n1}, {name: victim, gpus: 4, node: n1}]
  - slowToStop: victim
  - pods: {name: urgent, gpus: 4, priority: 10}
  - expect: {evicted: victim}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 4}}], ttl: 1h}
  - wait: 5s
  - stop: victim
  - expect: {bound: urgent}
