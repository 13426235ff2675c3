kind: Scenario
description: With no healthy place free, the pod is evicted all the same, and its replacement is first in line.
steps:
  - nodes: {name: n1..2, gpus: 1}
  - pods: [{name: a, gpus: 1, node: n1, owned: true}, {name: b, gpus: 1, node: n2}]
  - wait: 2s
  - pods: {name: later, gpus: 1}
  - wait: 2s
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined, users: [default/a]}]}
  - expect: {evicted: a, pending: a later}
  - succeed: b
  - expect: {bound: {a: n2}, pending: later}
