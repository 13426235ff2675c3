kind: Scenario
description: A preemptor goes ahead once the budget allows it.
steps:
  - nodes: [{name: n1}, {name: cpu-1, gpus: 0}]
  - pods: {name: serve-0, gpus: 8, priority: 10, node: n1, labels: {app: serve}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: serve}
      spec: {minAvailable: 1, selector: {matchLabels: {app: serve}}}
  - pods: {name: p, gpus: 8, priority: 100}
  - expect: {pending: p, evicted: []}
  - pods: {name: serve-1, node: cpu-1, labels: {app: serve}}
  - expect: {bound: p, evicted: serve-0}
