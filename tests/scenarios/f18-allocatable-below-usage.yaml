kind: Scenario
description: Allocatable falling below usage neither frees GPUs nor closes the node.
steps:
  - nodes: {name: n1}
  - pods: {name: a, gpus: 8}
  - expect: {bound: a}
  - wait: 1s
  - patch: {Node/n1: {status: {allocatable: {nvidia.com/gpu: "6"}}}}
  - patch: {Node/n1: {metadata: {labels: {state: degraded}}}}
  - pods: [{name: b, gpus: 6}, {name: c, cpu: 1}]
  - expect: {bound: a c, pending: b}
  - delete: a
  - expect: {bound: b, evicted: []}
