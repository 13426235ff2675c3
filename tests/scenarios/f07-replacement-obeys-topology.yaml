kind: Scenario
description: A replacement waits for its gang's rack although another rack is idle.
anchors: [&rack {muster.dev/topology-required: rack}]
steps:
  - nodes: {name: n1..2, labels: {rack: r1}}
  - pods: {name: w-0, gpus: 8, gang: w, min: 2, node: n1, annotations: *rack}
  - pods: {name: w-1, gpus: 8, gang: w, min: 2, node: n2, annotations: *rack}
  - nodes: {name: n3..4, labels: {rack: r2}}
  - {cordon: n2, delete: w-1}
  - pods: {name: w-2, gpus: 8, gang: w, min: 2, annotations: *rack}
  - expect: {pending: {w-2: [one rack, where its other members are]}}
  - {wait: 30s, expect: {neverBound: w-2}}
  - uncordon: n2
  - expect: {bound: {w-0: n1, w-2: n2}, evicted: []}
