kind: Scenario
description: Stale readings move nothing, and averages that lag move no more than is needed.
simulatorOnly: It takes an hour, and readings are not stored objects.
settings: {rescheduling: {load: {target: {cpu: 70}}}}
anchors:
  - &node {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 5m}
  - &pods
    apiVersion: metrics.k8s.io/v1beta1
    kind: PodMetrics
    metadata: {name: p-0..8}
    timestamp: now+0s
    window: 5m
    containers: [{usage: {cpu: 1500m}}]
  - &n1 {<<: *node, metadata: {name: n1}}
  - &n2 {<<: *node, metadata: {name: n2}}
  - &settled {apply: [*pods, {<<: *n1, usage: {cpu: 10500m}}, {<<: *n2, usage: {cpu: "3"}}], wait: 5m}
steps:
  - nodes: {name: n1..2, cpu: 16}
  - pods: {name: p-0..8, cpu: 1500m, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
  - wait: 30m
  - {apply: [*pods, {<<: *n1, timestamp: now-10m, usage: {cpu: 13500m}}, {<<: *n2, usage: {cpu: "0"}}], wait: 2m}
  - expect: {evicted: []}
  - {apply: [*pods, {<<: *n1, usage: {cpu: 13500m}}, {<<: *n2, usage: {cpu: "0"}}], wait: 1m}
  - {apply: [*pods, {<<: *n1, usage: {cpu: 13200m}}, {<<: *n2, usage: {cpu: 300m}}], wait: 1m}
  - {apply: [*pods, {<<: *n1, usage: {cpu: 12600m}}, {<<: *n2, usage: {cpu: 900m}}], wait: 1m}
  # A new scheduler does not know who has left.
  - restart: scheduler
  - {apply: [*pods, {<<: *n1, usage: {cpu: "12"}}, {<<: *n2, usage: {cpu: 1500m}}], wait: 1m}
  - {apply: [*pods, {<<: *n1, usage: {cpu: 11400m}}, {<<: *n2, usage: {cpu: 2100m}}], wait: 1m}
  - *settled
  - *settled
  - *settled
  - *settled
  - *settled
  - expect: {evicted: p-0..1, bound: {p-0..1: n2, p-2..8: n1}}
