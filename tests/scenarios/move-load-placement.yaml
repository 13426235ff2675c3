kind: Scenario
description: Placement shuns a node that is busier than its requests say, and allows for the pods that it just placed.
simulatorOnly: Readings are not stored objects.
settings: {rescheduling: {load: {target: {cpu: 50}}}}
anchors:
  - &node {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 1m}
steps:
  - nodes: {name: n1..3, cpu: 16, gpus: 0}
  - pods: {name: hog, cpu: 1, node: n1}
  - wait: 2m
  - apply:
      - {<<: *node, metadata: {name: n1}, usage: {cpu: "12"}}
      - {<<: *node, metadata: {name: n2..3}, usage: {cpu: "0"}}
  - pods: {name: p-0..3, cpu: 4}
  - expect: {bound: {p-0..3: n2 n3}, count: {p-0..3: {nodes: 2}}, evicted: []}
