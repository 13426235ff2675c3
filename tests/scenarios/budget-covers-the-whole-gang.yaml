kind: Scenario
description: A budget that allows one disruption protects a gang of two; a costlier victim goes instead.
steps:
  - nodes: {name: n1..2}
  - pods:
      - {name: serve-0..1, gpus: 4, gang: serve, priority: 10, node: n1, labels: {app: serve}}
      - {name: batch, gpus: 8, priority: 50, node: n2}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: serve}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: serve}}}
      status: {observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}
  - wait: 2s
  - pods: {name: p, gpus: 8, priority: 100}
  - expect: {bound: {p: n2}, evicted: batch}
  - pods: {name: q, gpus: 8, priority: 100}
  - wait: 10m
  - expect: {bound: serve-0..1, pending: q, evicted: batch}
