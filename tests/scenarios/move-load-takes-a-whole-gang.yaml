kind: Scenario
description: The load strategy moves a gang whole, and takes only the victims that it is given.
simulatorOnly: Readings are not stored objects.
settings: {rescheduling: {coolDown: 1m, load: {target: {cpu: 70}, maxAge: 20m, victims: {labels: {tier: batch}}}}}
anchors:
  - &node {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 1m}
  - &pod {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, timestamp: now+0s, window: 1m}
  - &movable {muster.dev/movable: "true"}
steps:
  - nodes: {name: n1..2, cpu: 16}
  - pods:
      - {name: g-0..1, cpu: 2, gang: g, node: n1, owned: true, annotations: *movable, labels: {tier: batch}}
      - {name: other, cpu: 2, node: n1, owned: true, annotations: *movable}
  - wait: 5m
  - apply:
      - {<<: *node, metadata: {name: n1}, usage: {cpu: "14"}}
      - {<<: *node, metadata: {name: n2}, usage: {cpu: "1"}}
      - {<<: *pod, metadata: {name: g-0..1}, containers: [{usage: {cpu: "3"}}]}
      - {<<: *pod, metadata: {name: other}, containers: [{usage: {cpu: "7"}}]}
  - wait: 1m
  - expect: {evicted: g-0..1, bound: {g-0..1: n2, other: n1}}
