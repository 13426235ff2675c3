kind: Scenario
description: Moves wait for the cool-down, the disruption budget and the rate limit.
simulatorOnly: It takes minutes.
settings: {rescheduling: {maxEvictionsPerMinute: 1, defragment: true}}
steps:
  - nodes: {name: n1..3}
  - pods: {name: small-0..2, gpus: 1, node: n1 n2 n3, owned: true, annotations: {muster.dev/movable: "true"}}
  - pods: [{name: big-0, gpus: 8}, {name: big-1, gpus: 8, cpu: 1}]
  - wait: 9m
  - expect: {evicted: []}
  - apply: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {selector: {}, maxUnavailable: 0}}
  - wait: 5m
  - expect: {evicted: []}
  - delete: PodDisruptionBudget/all
  - wait: 50s
  - expect: {count: {small-*: {evicted: 1}}, bound: big-0, pending: big-1}
  - wait: 1m
  - expect: {count: {small-*: {evicted: 2, bound: 3}}, bound: big-0..1}
