kind: Scenario
description: A pod that would overload any node is left where it is.
simulatorOnly: It takes an hour, and readings are not stored objects.
settings: {rescheduling: {load: {target: {cpu: 70}, maxAge: 20m}}}
anchors:
  - &node {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 1m}
  - &pod {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, timestamp: now+0s, window: 1m}
  - &quarter-hour
    apply:
      - {<<: *node, metadata: {name: n1}, usage: {cpu: "13"}}
      - {<<: *node, metadata: {name: n2..3}, usage: {cpu: "1"}}
      - {<<: *pod, metadata: {name: big}, containers: [{usage: {cpu: "12"}}]}
    wait: 15m
steps:
  - nodes: {name: n1..3, cpu: 16}
  - pods: {name: big, cpu: 2, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
  - wait: 2m
  - *quarter-hour
  - *quarter-hour
  - *quarter-hour
  - *quarter-hour
  - expect: {evicted: []}
  # It does move once some node can bear it.
  - nodes: {name: large, cpu: 32}
  - apply: {<<: *node, metadata: {name: large}, usage: {cpu: "1"}}
  - wait: 1m
  - expect: {evicted: big, bound: {big: large}}
